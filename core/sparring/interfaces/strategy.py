"""Strategies: one step of improvement."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from sparring.interfaces.account import Account
from sparring.interfaces.component import Component

if TYPE_CHECKING:
    from sparring.data.dataset import Dataset
    from sparring.data.samples import Samples
    from sparring.interfaces.judge import Judge
    from sparring.interfaces.mix import Mix
    from sparring.interfaces.streams import Stream


def _ignore(*details: Any) -> None:
    """What becomes of records and warnings in a stage that belongs to no run."""


@dataclass
class Stage:
    """What the engine hands a strategy."""

    name: str
    generator: Any
    """The `Generator`, with the abilities that the strategy `needs`."""
    judge: Judge
    data: Dataset
    population: Samples | None
    """The texts that the latest search ended with, best first."""
    rng: Stream
    """The stage's own stream, for choices that span steps, such as the order of an epoch."""
    batch_size: int
    steps: int | None
    """How many steps will be taken, or None if only the budget of critic calls limits them."""
    step: int = 0
    """How many steps have been taken."""
    record: Callable[[str, Iterable[Mapping[str, Any]]], None] = _ignore
    """`record(name, rows)` adds lines to the run's `name.jsonl`. Resuming doubles none."""
    warn: Callable[[str, str], None] = _ignore
    """`warn(kind, message)` raises an alarm: it is shown at once, and kept for the report."""
    interrupt: Callable[[], None] = _ignore
    """Save and stop after this step, as Ctrl-C would."""
    follows_search: bool = False
    """Whether `population` comes from the stage just before, so the generator is as it was."""
    scored: Samples | None = None
    """For a strategy that `replays`: the texts that earlier stages had scored, rollouts aside."""
    winners: int | None = None
    """How many of the population's leading texts have a fitness, if its search said."""
    population_calls: int = 0
    """The critic calls that went into `population`, over all the searches that handed it on."""
    critic_calls: int | None = None
    """The recipe's limit for the stage. `judge.budget` may be lower."""
    strategy: Strategy | None = None
    records: Callable[[str], list[dict[str, Any]]] = lambda name: []
    """The lines that any stage has added to a log so far. `samples` has their final texts."""
    read_texts: Callable[[Path], list[str]] = lambda path: path.read_text("utf-8").splitlines()
    """The texts of a user's file, read as a corpus is."""
    account: Callable[[str], Account] = lambda name: Account()
    """`account(name)` is the run's `Account` of that name, for a part that uses a service."""

    def texts(self, count: int, rng: Stream) -> Samples:
        """About so many of the stage's current texts: from its population, or else new."""
        population = self.strategy.population if self.strategy else None
        texts: Samples = (
            population.draw(count, rng.numpy) if population else self.generator.sample(count, rng)
        )
        return texts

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
    searches: ClassVar[bool] = False
    """Whether it ends with a `population`, and leaves the generator as it is."""
    replays: ClassVar[bool] = False
    """Whether it wants `Stage.scored`. Only then are those texts kept."""
    default_limit: ClassVar[Mapping[str, int]] = {"steps": 100}
    """The stage's `steps` or `epochs` when a recipe gives no limit."""

    def __init__(self, options: Any, stage: Stage) -> None:
        super().__init__(options)
        self.stage = stage
        stage.strategy = self
        self.generator = stage.generator
        self.judge = stage.judge
        self.setup()

    @classmethod
    def check(cls, options: Any, mix: Mix) -> None:
        for ability in cls.needs:
            mix.require("generators", ability)

    @classmethod
    def settle(cls, options: Any, mix: Mix) -> Any:
        """The options, with any default that depends on the mix filled in."""
        return options

    @classmethod
    def population_size(cls, options: Any) -> int | None:
        """How many texts a search means to end with, if that is known."""
        return None

    @classmethod
    def calls_for_a_step(cls, options: Any, batch_size: int, data: Dataset) -> int:
        """A low estimate of the critic calls in a step, so that a smaller budget is refused."""
        return 1

    @classmethod
    def to_go_on(cls) -> dict[str, Any]:
        """The options that make a stage go on from one like it, and not start again."""
        return {}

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

    def finish(self) -> Mapping[str, Any] | None:
        """Put the generator in the state to hand on. Return any entries for the stage's summary."""
        return None
