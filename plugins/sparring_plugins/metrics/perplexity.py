"""Perplexity."""

import sparring


class Perplexity(sparring.Metric):
    """The generator's perplexity on held-out texts, and `nll`, its logarithm. Lower is better.

    It counts each text's tokens through the end token. A word outside the vocabulary is read but
    not counted: `uncounted` is the share of those. Compare only equal vocabularies.
    """

    class Options(sparring.Options):
        per_sentence: bool = False
        """Also give `sentence_perplexity`, the mean of each text's own perplexity."""

    by_default = True
    uses_held_out = True
    of_generator = True

    @classmethod
    def check(cls, options: sparring.Options, mix: sparring.Mix) -> None:
        mix.require("generators", sparring.Likelihood)

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        data = evidence.data.base
        texts = data.encoded(evidence.split)
        totals = -evidence.generator.base.log_likelihood(texts, temperature=evidence.temperature)
        tokens = texts.tokens(data.tokenizer)
        counts = tokens.predicted.sum(1)
        nll = totals.sum() / counts.sum()
        error = sparring.Estimate.mean_of(
            ((totals - nll * counts) / counts.double().mean()).numpy()
        ).error
        figures: dict[str, float] = {
            "perplexity": float(nll.exp()),
            "nll": sparring.Estimate(float(nll), error),
        }
        if left_out := int((tokens.steps - counts).sum()):
            figures["uncounted"] = left_out / int(tokens.lengths.sum())
        if self.options.per_sentence:
            figures["sentence_perplexity"] = float((totals / counts)[counts > 0].exp().mean())
        return figures
