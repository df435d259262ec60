"""TF-IDF vectors of words in any script, saved as plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import sparring
from sparring_plugins.tokenizers.word import GLUE, split_words


def _terms(text: str) -> list[str]:
    tokens = (token.strip(GLUE) for token in split_words(text.lower()))
    return [token for token in tokens if token[0].isalnum()]


class Tfidf:
    """Turns texts into unit vectors. A text with no known word becomes all zeros."""

    def __init__(self, features: int, skip_stop_words: bool) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

        skipped = ENGLISH_STOP_WORDS if skip_stop_words else frozenset()
        self._vectorizer = TfidfVectorizer(
            analyzer=lambda text: [term for term in _terms(text) if term not in skipped],
            max_features=features,
        )

    def fit(self, texts: Sequence[str]) -> Any:
        try:
            return self._vectorizer.fit_transform(texts)
        except ValueError as error:  # scikit-learn's "empty vocabulary"
            raise sparring.UsageError(
                "The training texts have no words for TF-IDF, or only English stop words."
            ) from error

    def __call__(self, texts: Sequence[str]) -> Any:
        return self._vectorizer.transform(texts)

    def state_dict(self) -> dict[str, Any]:
        return {
            "terms": self._vectorizer.get_feature_names_out().tolist(),
            "idf": self._vectorizer.idf_,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._vectorizer.set_params(vocabulary=state["terms"])
        self._vectorizer.idf_ = state["idf"]
