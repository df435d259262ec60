"""Whether the samples repeat one another or the training texts."""

import numpy as np
from pydantic import PositiveInt

import sparring
from sparring_plugins.text.copying import copied
from sparring_plugins.text.ngrams import tokenised


class Distinct(sparring.Metric):
    """Different n-grams as a share of all the samples' n-grams. Higher is more varied.

    It falls with the number of samples: see `evaluation.set_size`.
    """

    class Options(sparring.Options):
        orders: list[PositiveInt] = [1, 2]
        """A figure is given for each of these n."""

    by_default = True
    depends_on_count = True

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        texts, figures = tokenised(evidence.samples, evidence.data.tokenizer), {}
        for n in self.options.orders:
            grams = [tuple(text[i : i + n]) for text in texts for i in range(len(text) - n + 1)]
            if grams:
                figures[f"distinct_{n}"] = len(set(grams)) / len(grams)
        return figures


class Novelty(sparring.Metric):
    """The mean share of a sample's words that are not copied from a training text.

    A copy is a whole text, a whole sentence, or twelve words in a row. Case, spacing and
    punctuation do not count, and empty texts are left out.
    """

    by_default = needs_texts = True

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        texts = [text for text in evidence.samples.texts if text.strip()]
        return (
            {"novelty": sparring.Estimate.mean_of(1 - copied(texts, evidence.data))}
            if texts
            else {}
        )


class Length(sparring.Metric):
    """The mean number of tokens in a sample. Many critics like long texts."""

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        lengths = [len(evidence.data.tokenizer.split(text)) for text in evidence.samples.texts]
        return {"length": sparring.Estimate.mean_of(np.array(lengths))}
