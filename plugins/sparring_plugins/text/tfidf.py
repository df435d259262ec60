"""TF-IDF vectors of words in any script, saved as plain arrays."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import sparring
from sparring.kit import split_words, terms


def content_words(text: str) -> list[str]:
    """Words other than English ones such as "the"."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return [term for term in terms(text) if term not in ENGLISH_STOP_WORDS]


def tokens_and_pairs(text: str) -> list[str]:
    """Words and punctuation marks, alone and in pairs."""
    tokens = split_words(text.lower())
    return tokens + list(map(" ".join, pairwise(tokens)))


class Tfidf:
    """Turns texts into unit vectors. A text with no known term becomes all zeros."""

    def __init__(self, analyser: Callable[[str], list[str]], features: int, **options: Any) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._vectorizer = TfidfVectorizer(analyzer=analyser, max_features=features, **options)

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
