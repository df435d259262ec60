"""Genetic operators: selection, crossover, mutation and survival."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar, runtime_checkable

from sparring.interfaces.component import Component

if TYPE_CHECKING:
    from sparring.interfaces.account import Account
    from sparring.interfaces.mix import Mix
    from sparring.interfaces.strategy import Stage
    from sparring.interfaces.streams import Stream
    from sparring.interfaces.tokenizer import Tokenizer

Genome = tuple[str, ...]
"""A text as its sentences: see `split_sentences` and `join_sentences`."""


class Contender(Protocol):
    """A member of a population, as selection and survival see it."""

    genome: Genome
    value: float
    """Its fitness, or -inf if it is unscorable."""
    objectives: tuple[float, ...] | None
    """Under `pareto`, each critic's score."""


T = TypeVar("T", bound=Contender)


class Operator(Component):
    """One move of a genetic search: a `Selection`, `Crossover`, `Mutation` or `Survival`."""

    needs: ClassVar[tuple[type, ...]] = ()
    """Abilities that the generator must have."""

    def __init__(self, options: Any, stage: Stage) -> None:
        super().__init__(options)
        self.generator = stage.generator.base
        """The generator inside any wrappers: under `sentences`, it writes single sentences."""
        self.data = stage.data.base
        self.tokenizer: Tokenizer = self.data.tokenizer

    @classmethod
    def check(cls, options: Any, mix: Mix) -> None:
        for ability in cls.needs:
            mix.require("generators", ability)

    @classmethod
    def try_out(cls, options: Any, account: Callable[[str], Account]) -> None:
        """Before earlier stages train, ask any outside service once, so that a wrong key fails."""


class Selection(Operator, ABC):
    """Chooses parents."""

    @abstractmethod
    def select(self, population: Sequence[T], count: int, rng: Stream) -> list[T]:
        """Pick `count` parents from a population that is given best first."""


class Crossover(Operator, ABC):
    """Combines two parents."""

    @abstractmethod
    def cross(self, first: Genome, second: Genome, rng: Stream) -> Genome | None:
        """A child of two texts, or None if this operator has nothing to offer for them."""


@runtime_checkable
class CrossesMany(Protocol):
    """A crossover implements `cross_many` to get a generation's pairs at once. It takes every pair
    that reaches it, so none that is listed after it is tried."""

    def cross_many(
        self, pairs: Sequence[tuple[Genome, Genome]], rng: Stream
    ) -> list[Genome | None]:
        """As `cross`, for each pair."""


class Mutation(Operator, ABC):
    """Changes a child."""

    @abstractmethod
    def mutate(
        self, children: Sequence[Genome], parents: Sequence[tuple[Genome, Genome]], rng: Stream
    ) -> list[Genome]:
        """Change each child. `parents` holds the two of each."""


class Survival(Operator, ABC):
    """Chooses the next generation."""

    sets_limit = False
    """Whether it holds the population as a whole to a limit, which a control must then keep too."""

    @abstractmethod
    def survive(self, parents: Sequence[T], children: Sequence[T], size: int) -> list[T]:
        """At most `size` of them, best first. A first generation has children and no parents."""
