"""Genetic search, on DEAP."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from deap import base, tools
from pydantic import Field, PositiveInt

import sparring
from sparring import Choice, Genome, Part
from sparring_plugins.strategies.crowding import Crowd

Probability = Annotated[float, Field(ge=0, le=1)]
LEAST_SENTENCES_TO_COMPARE = 4
"""Texts with fewer are compared by their pairs of tokens."""


class _Maximised(base.Fitness):  # type: ignore[misc]
    weights = (1.0,)


@dataclass(eq=False)
class Individual:
    genome: Genome
    fitness: _Maximised

    @property
    def value(self) -> float:
        return float(self.fitness.wvalues[0])


class Genetic(sparring.Strategy):
    """Genetic search over texts, starting from the generator's. A step is one generation.

    Parents and children compete for the next generation, and a near copy of a fitter text gives
    way to any other. The generator itself does not change.
    """

    class Options(sparring.Options):
        population: Annotated[int, Field(ge=2)] = 200
        """How many texts there are, and how many children each generation has."""
        selection: Annotated[Choice, Part("operators")] = Field(default="tournament")  # type: ignore[assignment]
        """How parents are chosen."""
        crossover: Annotated[list[Choice], Part("operators")] = Field(
            default=["sentences", "splice"]
        )  # type: ignore[list-item]
        """How two parents make a child: the first of these that applies to them."""
        mutation: Annotated[list[Choice], Part("operators")] = Field(default=["resample"])  # type: ignore[list-item]
        """How a child is changed: one of these at random."""
        crossover_rate: Probability = 0.5
        """The share of children that have two parents."""
        mutation_rate: Probability = 0.5
        """The share of children that are mutated."""
        max_overlap: Probability = 0.5
        """A text is a near copy if one fitter text has more than this share of its sentences or,
        for short texts, of its pairs of tokens. 1 turns this off."""
        max_length: PositiveInt | None = None
        """A child with more tokens is discarded. By default, the most that the generator writes."""

    options: Options
    default_limit = {"steps": 30}
    saved = ("genomes",)

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        for key, role, choices in (
            ("selection", sparring.Selection, [options.selection]),
            ("crossover", sparring.Crossover, options.crossover),
            ("mutation", sparring.Mutation, options.mutation),
        ):
            for choice in choices:
                if not issubclass(choice.component, role):
                    entries = mix.registry.names("operators").items()
                    names = [name for name, entry in entries if issubclass(entry.value, role)]
                    advice = sparring.suggest(choice.name, names)
                    raise sparring.UsageError(f"cannot use {choice.name!r} for {key}. {advice}")

    def setup(self) -> None:
        options, stage = self.options, self.stage
        self.selection: sparring.Selection = options.selection.build(stage)
        self.crossovers: list[sparring.Crossover] = [c.build(stage) for c in options.crossover]
        self.mutations: list[sparring.Mutation] = [c.build(stage) for c in options.mutation]
        self.max_length = options.max_length or stage.data.tokenizer.max_length
        self.genomes: list[Genome] = []
        self._tokens = lru_cache(maxsize=2**17)(stage.data.tokenizer.split)

    @property
    def population(self) -> sparring.Samples | None:
        return _as_samples(self.genomes) if self.genomes else None

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        # Parents are judged afresh since a critic may have learned. If none has, this is free.
        parents = self._judged(
            self.genomes or self._founders(rng.fork("founders")), rng.fork("parents")
        )
        parents = tools.selBest(parents, len(parents))
        children = self._judged(self._breed(parents, rng), rng.fork("children"))
        survivors = self._survive(parents + children)
        if not self.genomes or len(parents) == len(self.genomes):  # else the budget ran out midway
            self.genomes = [each.genome for each in survivors]
        values = np.array([each.value for each in survivors])
        values = values[np.isfinite(values)]
        return {"fitness": values.mean(), "best_fitness": values.max()} if len(values) else {}

    def _founders(self, rng: sparring.Stream) -> list[Genome]:
        size = self.options.population
        texts = self.stage.population.texts[:size] if self.stage.population else []
        texts += self.generator.sample(size - len(texts), rng).texts
        return [sparring.split_sentences(text) for text in texts]

    def _judged(self, genomes: Sequence[Genome], rng: sparring.Stream) -> list[Individual]:
        """The leading genomes that the budget pays for, with their fitness."""
        samples = _as_samples(genomes)
        merit = self.judge(samples.take(range(self.judge.affordable(samples))), rng)
        pairs = zip(genomes, merit.value.tolist(), strict=False)
        return [Individual(genome, _Maximised((value,))) for genome, value in pairs]

    def _breed(self, parents: Sequence[Individual], rng: sparring.Stream) -> list[Genome]:
        options, chance = self.options, rng.python
        chosen = [
            each.genome for each in self.selection.select(parents, 2 * options.population, rng)
        ]
        children, partners = chosen[::2], chosen[1::2]
        for row, pair in enumerate(zip(children, partners, strict=True)):
            if chance.random() < options.crossover_rate:
                offers = (crossover.cross(*pair, rng) for crossover in self.crossovers)
                children[row] = next(filter(None, offers), pair[0])
        mutated = [row for row in range(len(children)) if chance.random() < options.mutation_rate]
        for number, mutation in enumerate(self.mutations):
            if rows := mutated[number :: len(self.mutations)]:
                before = [children[row] for row in rows], [partners[row] for row in rows]
                for row, child in zip(
                    rows, mutation.mutate(*before, rng.fork(number)), strict=True
                ):
                    children[row] = child
        return [c for c in children if 0 < sum(map(len, map(self._tokens, c))) <= self.max_length]

    def _survive(self, candidates: list[Individual]) -> list[Individual]:
        """The fittest different texts, near copies only if there are too few others."""
        size, crowd = self.options.population, Crowd(self.options.max_overlap)
        distinct = {sparring.join_sentences(each.genome): each for each in candidates}.values()
        admitted: list[Individual] = []
        passed_over: list[Individual] = []
        for each in tools.selBest(distinct, len(distinct)):
            fit = each.value > -np.inf and crowd.admit(self._features(each.genome))
            (admitted if fit else passed_over).append(each)
            if len(admitted) == size:
                break
        survivors: list[Any] = tools.selBest((admitted + passed_over)[:size], size)
        return survivors

    def _features(self, genome: Genome) -> Iterable[Hashable]:
        if len(genome) >= LEAST_SENTENCES_TO_COMPARE:
            return genome
        return pairwise(["", *(token for each in genome for token in self._tokens(each)), ""])


def _as_samples(genomes: Iterable[Genome]) -> sparring.Samples:
    return sparring.Samples([sparring.join_sentences(genome) for genome in genomes])
