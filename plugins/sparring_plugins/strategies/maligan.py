"""MaLiGAN."""

from collections.abc import Mapping

import torch
from torch import Tensor

import sparring
from sparring_plugins.strategies.policy import PolicyGradient, PolicyOptions, mean_fitness


def normalised(log_weights: Tensor) -> Tensor:
    """r / sum(r) along the last axis, from log r. Where every r is 0, the shares are equal.

    For a discriminator r = D / (1 - D). That ratio overflows once D saturates; this does not.
    """
    return log_weights.clamp(min=torch.finfo(log_weights.dtype).min).softmax(-1)


class MaLiGAN(PolicyGradient):
    """MaLiGAN: each text is made likelier by its share of the batch's importance weights.

    A text's weight is r / sum(r) - b, where r = D / (1 - D) under a discriminator D.
    """

    class Options(PolicyOptions):
        baseline: float | None = None
        """b. By default one over the number of texts, so that the weights sum to 0."""

    options: Options

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        samples = self.generator.sample(self.stage.batch_size, rng.fork("sample"))
        merit = self.judge(samples, rng.fork("judge"))
        shares = normalised(torch.from_numpy(merit.log_weight))
        baseline = 1 / len(samples) if self.options.baseline is None else self.options.baseline
        log_probs = self.generator.log_probs(samples).sum(1)  # [texts]
        self.descend(-((shares - baseline).to(log_probs) * log_probs).sum())
        return mean_fitness(merit.value) | {"effective_texts": 1 / float(shares.square().sum())}
