"""Measures for generators that read a text before they write it."""

from typing import Protocol, runtime_checkable

import torch
from torch import Tensor

import sparring

TEXTS_AT_ONCE = 64
ACTIVE_VARIANCE = 0.01


@runtime_checkable
class Reconstructs(Protocol):
    """An autoencoder implements `reconstruct`."""

    def reconstruct(self, samples: sparring.Samples) -> tuple[Tensor, Tensor]:
        """The likeliest token and the true one at each position, given the true ones before."""


@runtime_checkable
class Variational(Protocol):
    """A generator with a latent variable implements `posterior`."""

    def posterior(self, samples: sparring.Samples) -> tuple[Tensor, Tensor, Tensor]:
        """[texts, latent] the mean, a draw, and each unit's KL divergence from the prior."""


class ReconstructionAccuracy(sparring.Metric):
    """The share of held-out tokens that an autoencoder copies rightly. This is not prediction.

    Padding and unknown words are left out. `..._with_unknown`, the FNet paper's measure, counts
    unknown words too, all of which are one easy token.
    """

    by_default = True
    uses_held_out = True
    of_generator = True

    @classmethod
    def check(cls, options: sparring.Options, mix: sparring.Mix) -> None:
        mix.require("generators", Reconstructs)

    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        data = evidence.data.base
        texts, generator = data.encoded(evidence.split), evidence.generator.base
        pairs = [generator.reconstruct(texts.take(rows)) for rows in texts.by_length(TEXTS_AT_ONCE)]
        guesses, targets = map(torch.cat, zip(*pairs, strict=True))
        right = (guesses == targets).double()
        return {
            "reconstruction_accuracy": float(right[targets < data.tokenizer.outputs].mean()),
            "reconstruction_accuracy_with_unknown": float(right.mean()),
        }


class Elbo(sparring.Metric):
    """A VAE's bound on held-out texts, and whether its latent is in use.

    `nll_bound` is the negative bound per token. `kl` is in nats per text, and near 0 if the latent
    has collapsed. `latent_gain` is how many nats per text are lost by decoding from another text's
    latent. `active_units` counts the units whose mean varies between texts.
    """

    by_default = True
    uses_held_out = True
    of_generator = True

    @classmethod
    def check(cls, options: sparring.Options, mix: sparring.Mix) -> None:
        mix.require("generators", Variational)

    @torch.no_grad()
    def measure(self, evidence: sparring.Evidence) -> dict[str, float]:
        data, generator = evidence.data.base, evidence.generator.base
        texts = data.encoded(evidence.split)
        order, means, own, other, kl = evidence.rng.numpy.permutation(len(texts)), [], 0.0, 0.0, 0.0
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            batch = texts.take(order[start : start + TEXTS_AT_ONCE])
            mean, drawn, divergence = generator.posterior(batch)
            batch.context = drawn
            own -= float(generator.log_probs(batch, evidence.temperature).sum())
            batch.context = drawn.roll(1, 0)
            other -= float(generator.log_probs(batch, evidence.temperature).sum())
            kl += float(divergence.sum())
            means.append(mean)
        return {
            "nll_bound": (own + kl) / int(texts.tokens(data.tokenizer).predicted.sum()),
            "kl": kl / len(texts),
            "latent_gain": (other - own) / len(texts),
            "active_units": int((torch.cat(means).var(0, correction=0) > ACTIVE_VARIANCE).sum()),
        }
