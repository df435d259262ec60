"""Finds the real text that another text is most like, by the word triples that they share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sparring.data.dataset import Dataset
from sparring.kit.words import terms

NEAR_COPY = 0.5
"""The share of triples above which one text is a near copy of another."""


def _triples(text: str) -> NDArray[np.int64]:
    words = ["", *(terms(text) or text.split()), ""]
    found = set(zip(words, words[1:], words[2:], strict=False))
    return np.fromiter(map(hash, found), np.int64, len(found))


class Originals:
    """An index of real texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        triples = [_triples(text) for text in texts]
        self._sizes = np.array([len(each) for each in triples])
        keys = np.concatenate(triples)
        order = keys.argsort()
        self._keys, self._owners = keys[order], np.arange(len(texts)).repeat(self._sizes)[order]

    def nearest(self, text: str) -> tuple[str, float]:
        """The nearest real text, and the share of triples that the shorter of the two has in both.

        A very short real text counts as a quarter of this one: quoting it is not copying.
        """
        wanted = _triples(text)
        starts, ends = (np.searchsorted(self._keys, wanted, side) for side in ("left", "right"))
        counts = ends - starts
        places = np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)
        shared = np.bincount(self._owners[places], minlength=len(self.texts))
        shares = shared / self._sizes.clip(len(wanted) / 4, len(wanted)).clip(min=1)
        best = int((shares + shared * 1e-9).argmax())
        return self.texts[best], float(shares[best])

    def has_near_copy(self, text: str) -> bool:
        """Whether over half of its word triples are those of one real text."""
        return self.nearest(text)[1] > NEAR_COPY


def real_texts(data: Dataset) -> Originals:
    """An index of every split."""
    splits = ("train", "valid", "test")
    return data.derived(
        "originals", lambda: Originals([text for s in splits for text in data.whole(s).texts])
    )
