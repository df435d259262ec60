"""How much of a text is copied from the training texts."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

import sparring
from sparring.kit import terms

SHORTEST_INSIDE, PASSAGE = 6, 12
"""In words: a whole training sentence that counts wherever it stands, and any run that does."""
CHARACTERS_FOR_PASSAGES = 20_000_000
"""Sentences and passages are sought in so much of the corpus, and whole texts in all of it."""


def copied(texts: Sequence[str], data: sparring.Dataset) -> NDArray[np.float64]:
    """[texts] the share of each text's words that lie in a copied text, sentence or passage."""
    return data.derived("copies", lambda: _Index(data)).shares(texts)


def _essence(text: str) -> int:
    return hash("".join(text.casefold().split()).rstrip(".!?"))


def _runs(
    texts: Sequence[Sequence[str]],
) -> Iterator[tuple[int, NDArray[np.uint64], NDArray[np.int64]]]:
    """For each length: a hash of the run from each word, and the words left in its text there."""
    words = np.fromiter(map(hash, chain.from_iterable(texts)), np.int64).view(np.uint64)
    lengths = np.array([len(each) for each in texts], dtype=np.int64)
    left, hashes = lengths.cumsum().repeat(lengths) - np.arange(len(words)), np.zeros_like(words)
    for length in range(1, PASSAGE + 1):
        hashes = hashes * np.uint64(1_000_003) + np.roll(words, 1 - length)
        if length >= SHORTEST_INSIDE:
            yield length, hashes, left


class _Index:
    def __init__(self, data: sparring.Dataset) -> None:
        self.tokenizer, base = data.tokenizer, data.base
        written = map(
            base.tokenizer.decode, base.encoded("train").tokens(base.tokenizer).each_row()
        )
        self.whole = set(map(_essence, chain((each.text for each in data.corpus.train), written)))
        texts, sentences, room = [], [], CHARACTERS_FOR_PASSAGES
        for example in data.corpus.train:
            parts = self.tokenizer.genome(example.text)
            if len(parts) > 1:
                self.whole.update(map(_essence, parts))
            words = list(map(terms, parts))
            texts.append(list(chain.from_iterable(words)))
            sentences += [each for each in words if SHORTEST_INSIDE <= len(each) < PASSAGE]
            if (room := room - len(example.text)) < 0:
                break
        sizes = np.array([len(each) for each in sentences], dtype=np.int64).repeat(
            list(map(len, sentences))
        )
        self.known = {
            n: np.unique(h[(left == n) & (sizes == n)]) for n, h, left in _runs(sentences)
        }
        self.known |= {n: np.unique(h[left >= n]) for n, h, left in _runs(texts) if n == PASSAGE}

    def shares(self, texts: Sequence[str]) -> NDArray[np.float64]:
        words, flags = [], []
        for text in texts:
            parts = [
                (terms(each), _essence(each) in self.whole) for each in self.tokenizer.genome(text)
            ]
            words.append([word for each, _ in parts for word in each])
            flags += [found for each, found in parts for _ in each]
        marked = np.array(flags, dtype=bool)
        for length, hashes, left in _runs(words):
            if len(known := self.known[length]):
                found = known[np.searchsorted(known, hashes).clip(max=len(known) - 1)] == hashes
                marked[np.flatnonzero(found & (left >= length))[:, None] + np.arange(length)] = True
        lengths = np.array([len(each) for each in words], dtype=np.int64)
        counts = np.bincount(np.arange(len(texts)).repeat(lengths), marked, len(texts))
        whole = [bool(text.strip()) and _essence(text) in self.whole for text in texts]
        return np.where(whole, 1.0, counts / lengths.clip(min=1))
