"""Ways to choose parents."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import TypeVar

import numpy as np
from deap import tools
from pydantic import PositiveInt

import sparring

T = TypeVar("T", bound=sparring.Contender)


class Tournament(sparring.Selection):
    """Selection: each parent is the best of a few texts drawn at random."""

    class Options(sparring.Options):
        size: PositiveInt = 3
        """How many are drawn. More favours the best more."""

    def select(self, population: Sequence[T], count: int, rng: sparring.Stream) -> list[T]:
        # Places, not values, so that NSGA-II's order counts. Equal texts share a place.
        places: dict[object, int] = {}
        entrants = [
            SimpleNamespace(
                member=e,
                fitness=-places.setdefault(
                    (e.value, e.objectives, getattr(e, "shortfall", 0)), len(places)
                ),
            )
            for e in population
        ]
        return [each.member for each in tools.selTournament(entrants, count, self.options.size)]


class Proportional(sparring.Selection):
    """Selection: a mating pool that holds each text in proportion to its fitness.

    If any fitness is negative, all count from the lowest. If none is above 0, all are equal.
    """

    class Options(sparring.Options):
        whole: bool = False
        """Round each fitness to a whole number of copies, as Kavi's paper does."""

    def select(self, population: Sequence[T], count: int, rng: sparring.Stream) -> list[T]:
        # DEAP's roulette is quadratic, and gives no parents for zero or negative fitness.
        values = np.array([each.value for each in population])
        scorable = np.isfinite(values)
        shares = np.where(scorable, values - values[scorable].min(initial=0), 0)
        shares = shares.round() if self.options.whole else shares
        if not shares.any():
            shares = (scorable if scorable.any() else ~scorable).astype(float)
        return rng.python.choices(population, shares.tolist(), k=count)
