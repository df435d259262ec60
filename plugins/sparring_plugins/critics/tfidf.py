"""The grader that needs no download."""

from typing import Any

from pydantic import PositiveInt

import sparring
from sparring.kit import FeatureGrader, GraderOptions
from sparring_plugins.text.tfidf import Tfidf, tokens_and_pairs


class TfidfGrader(FeatureGrader):
    """A grader: ridge regression on the TF-IDF of words and word pairs, and on length."""

    class Options(GraderOptions):
        features: PositiveInt = 30_000
        """How many of the commonest words and pairs to use."""
        length: bool = True
        """Also use counts of words, different words, long words and characters."""

    saved = (*FeatureGrader.saved, "vectors")
    texts_at_once = 4096

    def setup(self) -> None:
        super().setup()
        self.vectors = Tfidf(tokens_and_pairs, self.options.features, sublinear_tf=True)

    def features(self, samples: sparring.Samples, *, fitting: bool) -> Any:
        return self.vectors.fit(samples.texts) if fitting else self.vectors(samples.texts)
