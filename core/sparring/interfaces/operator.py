"""Genetic operators: selection, crossover and mutation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from sparring.interfaces.component import Component

if TYPE_CHECKING:
    from sparring.interfaces.strategy import Stage
    from sparring.recipes.mix import Mix
    from sparring.streams import Stream

Genome = tuple[str, ...]
"""A text as its sentences: see `split_sentences` and `join_sentences`."""

T = TypeVar("T")


class Operator(Component):
    """One move of a genetic search. Subclass `Selection`, `Crossover` or `Mutation`."""

    needs: ClassVar[tuple[type, ...]] = ()
    """Abilities that the generator must have."""

    def __init__(self, options: Any, stage: Stage) -> None:
        super().__init__(options)
        self.generator = stage.generator
        self.tokenizer = stage.data.tokenizer
        self.data = stage.data

    @classmethod
    def check(cls, options: Any, mix: Mix) -> None:
        for ability in cls.needs:
            mix.require("generators", ability)


class Selection(Operator, ABC):
    """chooses parents"""

    @abstractmethod
    def select(self, population: Sequence[T], count: int, rng: Stream) -> list[T]:
        """Pick `count` parents from individuals that have a DEAP `fitness`, given best first."""


class Crossover(Operator, ABC):
    """combines two parents"""

    @abstractmethod
    def cross(self, first: Genome, second: Genome, rng: Stream) -> Genome | None:
        """A child of two texts, or None if this operator has nothing to offer for them."""


class Mutation(Operator, ABC):
    """changes a child"""

    @abstractmethod
    def mutate(
        self, children: Sequence[Genome], partners: Sequence[Genome], rng: Stream
    ) -> list[Genome]:
        """Change each child. `partners` holds the second parent of each."""
