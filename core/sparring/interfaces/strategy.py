"""Strategies: one step of improvement."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from sparring.errors import RunError
from sparring.interfaces.component import Component

if TYPE_CHECKING:
    import torch

    from sparring.dataset import Dataset
    from sparring.judge import Judge
    from sparring.recipes.mix import Mix
    from sparring.samples import Samples
    from sparring.streams import Stream


@dataclass
class Stage:
    """What the engine hands a strategy."""

    name: str
    generator: Any
    """The `Generator`, with the abilities that the strategy `needs`."""
    judge: Judge
    data: Dataset
    population: Samples | None
    """The texts that the stage before ended with, best first, if it searched."""
    rng: Stream
    """The stage's own stream, for choices that span steps, such as the order of an epoch."""
    batch_size: int
    steps: int | None
    """How many steps will be taken, or None if only the budget of critic calls limits them."""
    step: int = 0
    """How many steps have been taken."""

    @property
    def progress(self) -> float:
        """From 0 at the first step towards 1, by steps or by critic calls."""
        return max(self.step / self.steps if self.steps else 0.0, self.judge.budget_spent)


class Strategy(Component, ABC):
    """Improves the generator or a population. The engine calls `step` until a limit is met."""

    needs: ClassVar[tuple[type, ...]] = ()
    """Abilities that the generator must have."""
    uses_critics: ClassVar[bool] = True
    """Whether it asks the judge. Only then do discriminators learn between its steps."""
    default_limit: ClassVar[Mapping[str, int]] = {"steps": 100}
    """The stage's `steps` or `epochs` when a recipe gives no limit."""

    def __init__(self, options: Any, stage: Stage) -> None:
        super().__init__(options)
        self.stage = stage
        self.generator = stage.generator
        self.judge = stage.judge
        self.setup()

    @classmethod
    def check(cls, options: Any, mix: Mix) -> None:
        for ability in cls.needs:
            mix.require("generators", ability)

    def setup(self) -> None:
        """Create optimisers and counters. On resuming, the `saved` ones are then overwritten."""

    @abstractmethod
    def step(self, rng: Stream) -> Mapping[str, float]:
        """Improve once. Return figures to log, or none to log nothing.

        Ask the judge before changing anything: a request beyond the budget ends the stage there.
        """

    @property
    def done(self) -> bool:
        """Whether to stop before the stage's limit."""
        return False

    @property
    def population(self) -> Samples | None:
        """The texts that a search holds, best first. None for a strategy that does not search."""
        return None

    def finish(self) -> None:
        """Put the generator in the state that the stage hands on."""


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor, clip: float | None) -> float:
    """Take one gradient step and return the loss. No weight changes unless all is finite."""
    import torch

    optimiser.zero_grad()
    loss.backward()
    parameters = [p for group in optimiser.param_groups for p in group["params"]]
    total = loss.detach()
    if clip is not None:
        total = total + torch.nn.utils.clip_grad_norm_(parameters, clip, foreach=True)
    if not bool(total.isfinite()):
        raise RunError("The loss or its gradient is no longer a finite number. Try a lower `lr`.")
    optimiser.step()
    return float(loss.detach())
