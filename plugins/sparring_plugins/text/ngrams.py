"""A table of reference n-grams that gives sentence BLEU by look-up.

The result is nltk's `sentence_bleu` with equal weights and smoothing method 1.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

import sparring

Integers = NDArray[np.int64]
Texts = Sequence[Sequence[str]]
SMOOTHING = 0.1


def tokenised(samples: sparring.Samples, tokenizer: sparring.Tokenizer) -> list[list[str]]:
    """Each text as the tokens that metrics compare."""
    texts = samples.texts
    if getattr(tokenizer.options, "lowercase", False):  # as the references are
        texts = [text.lower() for text in texts]
    return [list(map(tokenizer.plain, tokenizer.split(text))) for text in texts]


class NgramTable:
    """For each n-gram, the two highest counts that any one reference has of it.

    The highest clips a text's count. The second serves self-BLEU, for the text with the highest.
    """

    def __init__(self, references: Texts, longest: int) -> None:
        self.longest = longest
        self._ids = {
            token: i for i, token in enumerate(dict.fromkeys(chain.from_iterable(references)))
        }
        self._lengths = np.sort([len(text) for text in references])
        self._keys: list[Integers] = []
        self._highest: list[tuple[Integers, Integers]] = []
        for _, grams, counts in self._count(references):
            order = np.lexsort((-counts, grams))
            grams, counts = np.append(grams[order], -1), np.append(counts[order], 0)
            first = np.flatnonzero(np.diff(grams[:-1], prepend=-1))
            self._highest.append(
                (counts[first], counts[first + 1] * (grams[first + 1] == grams[first]))
            )

    def bleu(self, texts: Texts, *, among_references: bool = False) -> NDArray[np.float64]:
        """[texts, longest] BLEU-1 and up. With `among_references`, no text is its own reference."""
        lengths = np.array([len(text) for text in texts])
        matches = np.zeros((len(texts), self.longest))
        for n, (owners, grams, counts) in enumerate(self._count(texts)):
            limit, second = (each[grams] for each in self._highest[n])
            if among_references:
                limit = np.where(counts == limit, second, limit)
            matches[:, n] = np.bincount(owners, np.minimum(counts, limit), len(texts))
        sizes = np.arange(1, self.longest + 1)
        precisions = np.maximum(matches, SMOOTHING) / np.maximum(lengths[:, None] - sizes + 1, 1)
        closest = self._closest_lengths(lengths, among_references)
        brevity = np.minimum(1 - closest / np.maximum(lengths, 1), 0)
        scores = np.exp(brevity[:, None] + np.log(precisions).cumsum(1) / sizes)
        return np.where(matches[:, :1] > 0, scores, 0.0)

    def _count(self, texts: Texts) -> Iterator[tuple[Integers, Integers, Integers]]:
        """For each n: (text, n-gram, count) of the n-grams that the references have.

        An n-gram's key joins the number of its first n - 1 tokens to its last token. The first
        texts to be counted, the references, decide the numbers.
        """
        lengths = np.array([len(text) for text in texts], dtype=np.int64)
        tokens = np.array(
            [self._ids.get(token, -1) for token in chain.from_iterable(texts)], dtype=np.int64
        )
        owners = np.arange(len(texts)).repeat(lengths)
        ends = lengths.cumsum()[owners]
        starts, grams = np.arange(len(tokens)), np.zeros_like(tokens)
        for n in range(self.longest):
            fits = starts + n < ends[starts]
            starts, last = starts[fits], tokens[starts[fits] + n]
            keys = np.where(last >= 0, grams[fits] * len(self._ids) + last, -2)
            if n == len(self._keys):
                self._keys.append(np.unique(keys))
            known = self._keys[n]
            grams = np.searchsorted(known, keys)
            found = np.append(known, -1)[grams] == keys
            starts, grams = starts[found], grams[found]
            pairs, counts = np.unique(owners[starts] * len(known) + grams, return_counts=True)
            yield pairs // max(len(known), 1), pairs % max(len(known), 1), counts

    def _closest_lengths(self, lengths: Integers, among_references: bool) -> NDArray[np.float64]:
        """The nearest length that a reference has, the shorter if two are as near."""
        padded = np.concatenate([[-np.inf], self._lengths, [np.inf]])
        place = np.searchsorted(padded, lengths)
        below, above = padded[place - 1], padded[place + among_references]
        return np.where(lengths - below <= above - lengths, below, above)
