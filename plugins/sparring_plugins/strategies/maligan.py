"""MaLiGAN."""

import math
from collections.abc import Mapping
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeInt
from torch import Tensor

import sparring
from sparring.kit import PolicyGradient, PolicyOptions, mean_fitness


def normalised(log_weights: Tensor) -> Tensor:
    """r / sum(r) along the last axis, from log r. Where every r is 0, the shares are equal.

    For a discriminator r = D / (1 - D). That ratio overflows once D saturates; this does not.
    """
    return log_weights.clamp(min=torch.finfo(log_weights.dtype).min).softmax(-1)


class MaLiGAN(PolicyGradient):
    """MaLiGAN: each text is made likelier by its share of the batch's importance weights.

    A text's weight is r / sum(r) - b, where r = D / (1 - D) under a discriminator D.

    With `clamp`, texts begin with the first tokens of real ones. Those tokens are learned by
    maximum likelihood, and the weights are shared among the completions of each beginning.
    """

    class Options(PolicyOptions):
        baseline: float | None = None
        """b. By default one over the number of texts that share the weight, so they sum to 0."""
        clamp: NonNegativeInt = 0
        """How many real tokens a text begins with at first. It falls evenly to 0 over the stage."""
        completions: Annotated[int, Field(ge=2)] = 8
        """How many texts of a batch share a prompt, or a real beginning while any are clamped."""

    options: Options
    under_constant_reward = {"baseline": 0}

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        super().check(options, mix)
        if options.clamp:
            mix.require_texts()
        assert mix.batch_size is not None
        equal_shares = mix.batch_size == 1 or not mix.fitness_varies
        if equal_shares and options.baseline in (None, 1 / mix.batch_size) and not options.clamp:
            raise sparring.UsageError(
                "would give every text a weight of 1/m - b = 0, so its gradient is always zero. "
                "Set baseline=0, or use a batch of texts whose fitness varies."
            )

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        generator, options, size = self.generator, self.options, self.stage.batch_size
        clamp = math.floor((options.clamp + 1) * (1 - self.stage.progress) - 1e-9)
        if clamp:
            real = self.stage.data.encoded("train").draw(
                max(size // options.completions, 1), rng.numpy
            )
            keep = real.tokens(generator.tokenizer).lengths.clamp(max=clamp).numpy()
            rows = np.arange(len(real)).repeat(options.completions)
            samples, group = (
                generator.complete(real, rows, keep[rows], rng.fork("sample")),
                options.completions,
            )
        else:
            samples, group = self.draw(options.completions, rng.fork("sample"))

        merit = self.judge(samples, rng.fork("judge"))
        shares = normalised(torch.from_numpy(merit.log_weight).view(-1, group))
        weights = shares - (1 / group if options.baseline is None else options.baseline)
        log_probs = generator.log_probs(samples).sum(1).view(-1, group)  # [beginnings, texts]
        gain = (weights.to(log_probs) * log_probs).sum(1)
        if clamp:
            gain = gain + generator.log_probs(real)[:, :clamp].sum(1)
        self.descend(-gain.mean())
        effective = float((1 / shares.square().sum(1)).sum())
        return mean_fitness(merit.value) | {"effective_texts": effective}
