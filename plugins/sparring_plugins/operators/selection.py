"""Ways to choose parents."""

from collections.abc import Sequence
from typing import TypeVar

from deap import tools
from pydantic import PositiveInt

import sparring

T = TypeVar("T")


class Tournament(sparring.Selection):
    """Selection: each parent is the fittest of a few texts drawn at random."""

    class Options(sparring.Options):
        size: PositiveInt = 3
        """How many are drawn. More favours the fittest more."""

    def select(self, population: Sequence[T], count: int, rng: sparring.Stream) -> list[T]:
        return list(tools.selTournament(population, count, self.options.size))
