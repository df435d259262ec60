"""Whether the samples repeat one another or the training texts."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

import sparring
from sparring_plugins.text.ngrams import tokenised


class Distinct(sparring.Metric):
    """Different n-grams as a share of all the samples' n-grams. Higher is more varied.

    It falls with the number of samples, so compare only equal numbers.
    """

    class Options(sparring.Options):
        orders: list[PositiveInt] = [1, 2]
        """A figure is given for each of these n."""

    by_default = True

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        texts, figures = tokenised(evidence.samples, evidence.data.tokenizer), {}
        for n in self.options.orders:
            grams = [tuple(text[i : i + n]) for text in texts for i in range(len(text) - n + 1)]
            if grams:
                figures[f"distinct_{n}"] = len(set(grams)) / len(grams)
        return figures


def _essence(text: str) -> str:
    return "".join(text.casefold().split())


def copied(texts: Sequence[str], data: sparring.Dataset) -> NDArray[np.bool_]:
    """Whether each text is a training text, whole or as the generator would write it."""

    def training_texts() -> set[int]:
        written = data.rewritten("train").tokens(data.tokenizer).each_row()
        forms = chain(
            (each.text for each in data.corpus.train), map(data.tokenizer.decode, written)
        )
        return {hash(_essence(text)) for text in forms}

    known = data.derived("training texts", training_texts)
    return np.array([hash(_essence(text)) in known for text in texts])


class Novelty(sparring.Metric):
    """The share of samples that are not copies of a training text, case and spacing aside."""

    by_default = True

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        return {
            "novelty": sparring.Estimate.mean_of(~copied(evidence.samples.texts, evidence.data))
        }


class Length(sparring.Metric):
    """The mean number of tokens in a sample. Many critics like long texts."""

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        lengths = [len(evidence.data.tokenizer.split(text)) for text in evidence.samples.texts]
        return {"length": sparring.Estimate.mean_of(np.array(lengths))}
