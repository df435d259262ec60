"""Ways to choose the next generation."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise
from types import SimpleNamespace
from typing import Annotated, Any, TypeVar

from deap import base, tools
from pydantic import Field, NonNegativeInt

import sparring

T = TypeVar("T", bound=sparring.Contender)

LEAST_SENTENCES_TO_COMPARE = 4
"""Texts with fewer are compared by their pairs of tokens."""
HOLDERS_CONSULTED = 8
"""Per feature. That keeps the work linear, and a near copy shares rare features too."""


def _best_first(members: Iterable[T]) -> list[T]:
    return sorted(members, key=lambda each: -each.value)


def _distinct(members: Iterable[T]) -> list[T]:
    """The first that has each text."""
    found: dict[str, T] = {}
    for each in members:
        found.setdefault(sparring.join_sentences(each.genome), each)
    return list(found.values())


class Generational(sparring.Survival):
    """Survival: the children replace their parents, except for the best few."""

    class Options(sparring.Options):
        elites: NonNegativeInt = 2
        """How many of the best parents stay. Kavi's paper keeps none."""

    def survive(self, parents: Sequence[T], children: Sequence[T], size: int) -> list[T]:
        ranked, elites = _best_first(parents), self.options.elites
        # The other parents fill in only for children that were discarded or not paid for.
        return _best_first([*ranked[:elites], *_best_first(children), *ranked[elites:]][:size])


class Crowding(sparring.Survival):
    """Survival: a child replaces the best text that it resembles, or else the worst, if fitter.

    Fitness never falls, and the population does not fill with variants of its best text.
    """

    class Options(sparring.Options):
        max_overlap: Annotated[float, Field(ge=0, le=1)] = 0.5
        """A child is a near copy of a text that has more than this share of its sentences or, for
        short texts, of its pairs of tokens. With 1, simply the fittest different texts survive."""
        variety: Annotated[float, Field(ge=0, le=1)] = 0.0
        """How much of the first generation's variety to keep, as the share of all its sentences or
        pairs of tokens that differ. A child that would leave less does not get in."""

    saved = ("least_variety",)
    least_variety: float | None = None

    def __init__(self, options: Any, stage: sparring.Stage) -> None:
        super().__init__(options, stage)
        self.sets_limit = bool(self.options.variety)
        self._tokens = lru_cache(maxsize=2**17)(self.tokenizer.split)

    def survive(self, parents: Sequence[T], children: Sequence[T], size: int) -> list[T]:
        if not children:
            return _best_first(parents)
        everyone = _distinct([*parents, *_best_first(children)])
        features = [self._features(each.genome) for each in everyone]
        holders: defaultdict[Hashable, dict[int, None]] = defaultdict(dict)
        living: set[int] = set()
        worst_first: list[tuple[float, int]] = []
        different = total = 0
        old = set(map(id, parents))
        for row, each in enumerate(everyone):
            full, loser = len(living) == size, None
            while full and worst_first[0][1] not in living:
                heapq.heappop(worst_first)
            if full and each.value <= worst_first[0][0]:
                continue
            if full or (parents and id(each) not in old):
                fittest = (islice(holders[f], HOLDERS_CONSULTED) for f in features[row])
                shared, limit = (
                    Counter(chain(*fittest)),
                    self.options.max_overlap * len(features[row]),
                )
                rivals = [other for other, count in shared.items() if count > limit]
                if any(everyone[other].value >= each.value for other in rivals):
                    continue
                worst = worst_first[0][1] if full else None
                loser = max(rivals, key=lambda r: everyone[r].value, default=worst)
            if loser is not None:
                if self.least_variety:
                    own, theirs = set(features[row]), set(features[loser])
                    gained = sum(not holders[f] for f in own - theirs)
                    lost = sum(len(holders[f]) == 1 for f in theirs - own)
                    after = (different + gained - lost) / (total + len(own) - len(theirs))
                    if after < min(self.least_variety, different / total):
                        continue
                living.remove(loser)
                total -= len(features[loser])
                for feature in features[loser]:
                    del holders[feature][loser]
                    different -= not holders[feature]
            living.add(row)
            heapq.heappush(worst_first, (each.value, row))
            total += len(features[row])
            for feature in features[row]:
                different += not holders[feature]
                holders[feature][row] = None
        if self.least_variety is None:
            self.least_variety = self.options.variety * different / total
        return _best_first(everyone[row] for row in sorted(living))

    def _features(self, genome: sparring.Genome) -> list[Hashable]:
        if len(genome) >= LEAST_SENTENCES_TO_COMPARE:
            return list(dict.fromkeys(genome))
        return list(dict.fromkeys(pairwise(["", *chain(*map(self._tokens, genome)), ""])))


class Nsga2(sparring.Survival):
    """Survival by NSGA-II: texts that no other beats on every objective, the most unusual first."""

    def survive(self, parents: Sequence[T], children: Sequence[T], size: int) -> list[T]:
        everyone = _best_first(_distinct([*parents, *children]))
        scorable = [each for each in everyone if each.value > -math.inf]
        objectives = len(scorable[0].objectives or ()) if scorable else 0
        if objectives < 2 or len(scorable) < 2:
            return everyone[:size]
        # A local class, since DEAP's `creator` would make a process-wide one.
        fitness = type("Objectives", (base.Fitness,), {"weights": (1.0,) * objectives})
        entrants = [SimpleNamespace(member=e, fitness=fitness(e.objectives)) for e in scorable]
        ranked = []
        for front in tools.sortLogNondominated(entrants, size):
            tools.emo.assignCrowdingDist(front)
            ranked += [e.member for e in sorted(front, key=lambda e: -e.fitness.crowding_dist)]
        return (ranked + everyone[len(scorable) :])[:size]
