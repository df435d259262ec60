"""Whether the samples repeat one another or the training texts."""

from itertools import chain

from pydantic import PositiveInt

import sparring
from sparring_plugins.metrics.ngrams import tokenised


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


class Novelty(sparring.Metric):
    """The share of samples that are not copies of a training text, case and spacing aside."""

    by_default = True

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        data = evidence.data

        def training_texts() -> set[int]:
            forms = chain(data.whole("train").texts, data.rewritten("train").texts)
            return {hash(_essence(text)) for text in forms}

        known, texts = data.derived("training texts", training_texts), evidence.samples.texts
        return {"novelty": sum(hash(_essence(text)) not in known for text in texts) / len(texts)}
