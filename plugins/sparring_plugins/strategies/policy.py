"""What strategies that follow the critics by gradient share: an optimiser and its rate."""

from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat
from torch import Tensor

import sparring


class PolicyOptions(sparring.Options):
    lr: PositiveFloat | None = None
    """Adam's learning rate. By default the generator's own, such as 0.0002 for `lstm`."""
    clip: PositiveFloat | None = 5.0
    """The largest norm that a gradient may have."""


class PolicyGradient(sparring.Strategy):
    needs: ClassVar[tuple[type, ...]] = (sparring.Policy,)
    pace = 1
    """The default learning rate, as a multiple of the generator's rate for rewards."""
    saved: ClassVar[tuple[str, ...]] = ("optimiser",)
    options: PolicyOptions

    def setup(self) -> None:
        self.optimiser = self.adam()

    def adam(self) -> torch.optim.Optimizer:
        rate = self.options.lr or self.pace * self.generator.reward_learning_rate()
        return torch.optim.Adam(self.generator.parameters(), rate, fused=True)

    def descend(self, loss: Tensor) -> None:
        sparring.descend(self.optimiser, loss, self.options.clip)


def mean_fitness(values: NDArray[np.float64]) -> dict[str, float]:
    """The figure to log for a batch, unless every text was unscorable."""
    scorable = values[np.isfinite(values)]
    return {"fitness": float(scorable.mean())} if len(scorable) else {}
