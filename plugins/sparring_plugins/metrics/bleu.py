"""BLEU and self-BLEU."""

from itertools import groupby
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

import sparring
from sparring_plugins.text.ngrams import NgramTable, tokenised

UNKNOWN = "an unknown word"


class BleuOptions(sparring.Options):
    orders: Annotated[list[Annotated[int, Field(ge=1, le=20)]], Field(min_length=1)] = [2, 3, 4]
    """A figure is given for each of these longest n-grams."""


def _means(
    name: str, scores: NDArray[np.float64], orders: list[int]
) -> dict[str, sparring.Estimate]:
    return {f"{name}_{n}": sparring.Estimate.mean_of(scores[:, n - 1]) for n in orders}


def _references(data: sparring.Dataset, split: str) -> list[list[str]]:
    """An unknown word keeps its place and matches nothing, so the words around it stay apart."""
    tokenizer, references = data.tokenizer, []
    for row in data.encoded(split).tokens(tokenizer).each_row():
        tokens: list[str] = []
        for known, run in groupby(row, lambda each: each < tokenizer.outputs):
            ids = list(run)
            tokens += (
                map(tokenizer.plain, tokenizer.split(tokenizer.decode(ids)))
                if known
                else [UNKNOWN] * len(ids)
            )
        references.append(tokens)
    return references


class Bleu(sparring.Metric):
    """Mean sentence BLEU against all held-out texts. Higher is more like them."""

    Options = BleuOptions
    by_default = needs_texts = True
    uses_held_out = True

    def measure(self, evidence: sparring.Evidence) -> dict[str, sparring.Estimate]:
        data, split, longest = evidence.data, evidence.split, max(self.options.orders)
        table = data.derived(
            ("n-grams", split, longest),
            lambda: NgramTable(_references(data, split), longest),
        )
        return _means(
            "bleu", table.bleu(tokenised(evidence.samples, data.tokenizer)), self.options.orders
        )


class SelfBleu(sparring.Metric):
    """Mean sentence BLEU of each sample against the others. Lower is more varied.

    It rises with the number of samples: see `evaluation.set_size`. Empty texts are left out.
    """

    Options = BleuOptions
    by_default = True
    depends_on_count = True

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        texts = [text for text in tokenised(evidence.samples, evidence.data.tokenizer) if text]
        orders = self.options.orders
        if len(texts) < 2:
            return {}
        scores = NgramTable(texts, max(orders)).bleu(texts, among_references=True)
        # A text is also the others' reference, which can double the error of the mean.
        means = _means("self_bleu", scores, orders).items()
        return {name: sparring.Estimate(each, 2 * each.error) for name, each in means}
