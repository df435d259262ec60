"""The critic of topical focus."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

import sparring
from sparring.kit import terms
from sparring_plugins.text.tfidf import Tfidf, content_words

LEAST_DISTANCE = 1e-3
"""A cluster of one text has that text at its centre, and a score must be finite."""


class KMeans(sparring.Critic):
    """Rewards texts that are close to one of the real texts' topics, by TF-IDF and k-means.

    A text with no known word is unscorable: it would otherwise lie nearer to the centres, which
    are short vectors, than any real text does.
    """

    class Options(sparring.Options):
        clusters: PositiveInt = 8
        """How many topics to find. A corpus with fewer texts gets one for each."""
        closeness: Literal["cosine", "inverse_distance"] = "cosine"
        """To the nearest centre: the cosine, from 0 to 1, or one over the distance."""
        features: PositiveInt = 50_000
        """How many of the commonest words to use."""
        skip_stop_words: bool = True
        """Leave out English words such as "the"."""

    options: Options
    saved = ("vectors", "centres")
    texts_at_once = 4096
    needs_texts = True

    def setup(self) -> None:
        analyser = content_words if self.options.skip_stop_words else terms
        self.vectors = Tfidf(analyser, self.options.features)

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        from sklearn.cluster import MiniBatchKMeans

        vectors = self.vectors.fit(data.whole("train").texts)
        vectors = vectors[vectors.getnnz(axis=1) > 0]
        clusters = min(self.options.clusters, vectors.shape[0])
        model = MiniBatchKMeans(clusters, n_init=3, random_state=rng.seed)
        self.centres = model.fit(vectors).cluster_centers_

    def score(self, samples: sparring.Samples) -> list[float | None]:
        vectors = self.vectors(samples.texts)
        dots, norms = vectors @ self.centres.T, np.linalg.norm(self.centres, axis=1)
        if self.options.closeness == "cosine":
            scores = (dots / norms).max(1)
        else:
            squared = (1 - 2 * dots + norms**2).min(1)
            scores = 1 / np.sqrt(squared.clip(min=LEAST_DISTANCE**2))
        known = vectors.getnnz(axis=1)
        return [score if n else None for score, n in zip(scores.tolist(), known, strict=True)]
