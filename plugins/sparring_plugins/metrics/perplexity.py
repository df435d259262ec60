"""Perplexity."""

import numpy as np
from torch import Tensor

import sparring


class Perplexity(sparring.Metric):
    """The generator's perplexity on held-out texts, and `nll`, its logarithm. Lower is better.

    It counts each text's tokens through the end token. A word outside the vocabulary is read but
    not counted: `uncounted` is the share of those. Compare only equal vocabularies.

    With prompts, `prompt_gain` is the nats by which a text is likelier after its own prompt than
    after another text's, and `prompt_wins` is how often it is. Ignoring them gives 0 and 0.5.
    """

    class Options(sparring.Options):
        per_sentence: bool = False
        """Also give `sentence_perplexity`, the mean of each text's own perplexity."""

    by_default = needs_texts = True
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
        if data.corpus.has_prompts:
            figures |= _prompt_figures(evidence, texts, totals)
        return figures


def _prompt_figures(
    evidence: sparring.Evidence, texts: sparring.Samples, losses: Tensor
) -> dict[str, float]:
    others = texts.take(evidence.rng.numpy.permutation(len(texts)))
    generator = evidence.generator.base
    differ = np.array([a != b for a, b in zip(texts.prompts, others.prompts, strict=True)])
    if not differ.any():
        return {}
    swapped = sparring.Samples(tokens=texts.tokens(generator.tokenizer), **others.details())
    gains = -generator.log_likelihood(swapped, temperature=evidence.temperature) - losses
    found = gains.numpy()[differ]
    return {
        "prompt_gain": sparring.Estimate.mean_of(found),
        "prompt_wins": sparring.Estimate.mean_of((np.sign(found.round(4)) + 1) / 2),
    }
