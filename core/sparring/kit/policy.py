"""What strategies that follow the critics by gradient share: an optimiser and its rate."""

from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat
from torch import Tensor

from sparring.data.samples import Samples
from sparring.interfaces.generator import Policy
from sparring.interfaces.options import Options
from sparring.interfaces.strategy import Strategy
from sparring.interfaces.streams import Stream
from sparring.kit.descent import descend


class PolicyOptions(Options):
    """The options of a `PolicyGradient`."""

    lr: PositiveFloat | None = None
    """Adam's learning rate. By default the generator's own, such as 0.0002 for `lstm`."""
    clip: PositiveFloat | None = 5.0
    """The largest norm that a gradient may have."""


class PolicyGradient(Strategy):
    """Its `step` weighs the generator's `log_probs`, and gives the loss to `descend`."""

    Options: ClassVar[Any] = PolicyOptions
    needs: ClassVar[tuple[type, ...]] = (Policy,)
    pace = 1
    """The default learning rate, as a multiple of the generator's rate for rewards."""
    saved: ClassVar[tuple[str, ...]] = ("optimiser",)
    options: PolicyOptions

    def setup(self) -> None:
        self.optimiser = self.adam()

    def adam(self) -> torch.optim.Optimizer:
        """A new optimiser of the generator, at the stage's rate."""
        rate = self.options.lr or self.pace * self.generator.reward_learning_rate()
        return torch.optim.Adam(self.generator.parameters(), rate, fused=True)

    def draw(self, responses: int, rng: Stream) -> tuple[Samples, int]:
        """A batch, and how many texts in a row are to be compared with each other.

        With prompts, those are the `responses` to one prompt. Otherwise they are the whole batch.
        """
        generator, size = self.generator, self.stage.batch_size
        if not generator.corpus_prompts:
            return generator.sample(size, rng), size
        prompts = generator.draw_prompts(size // (group := min(responses, size)), rng)
        return generator.respond(prompts.take(np.arange(len(prompts)).repeat(group)), rng), group

    def descend(self, loss: Tensor) -> None:
        """Take one step down this loss."""
        descend(self.optimiser, loss, self.options.clip)


def mean_fitness(values: NDArray[np.float64]) -> dict[str, float]:
    """The figure to log for a batch, unless every text was unscorable."""
    scorable = values[np.isfinite(values)]
    return {"fitness": float(scorable.mean())} if len(scorable) else {}
