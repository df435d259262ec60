"""Genetic search, on DEAP."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

import sparring
from sparring import Choice, Genome, Part, default_choice
from sparring.kit import Individual, Search, SearchOptions
from sparring_plugins.operators.mutation import Mention
from sparring_plugins.operators.survival import Crowding, Nsga2

Probability = Annotated[float, Field(ge=0, le=1)]


class Genetic(Search):
    """Genetic search over texts, starting from the generator's. A step is one generation.

    Every winner's ancestors go to ancestry.jsonl. The generator itself does not change.
    """

    class Options(SearchOptions):
        selection: Annotated[Choice, Part("operators")] = default_choice("tournament")
        """How parents are chosen."""
        crossover: Annotated[list[Choice], Part("operators")] = default_choice(
            ["sentences", "splice"]
        )
        """How two parents make a child: the first of these that applies to them."""
        mutation: Annotated[list[Choice], Part("operators")] = default_choice(["resample"])
        """How a child is changed: one of these at random. `mention` joins them if a critic
        requires words."""
        survival: Annotated[Choice | None, Part("operators")] = None
        """Who makes the next generation. By default `crowding`, or `nsga2` under `pareto`."""
        crossover_rate: Probability = 0.5
        """The share of children that have two parents."""
        mutation_rate: Probability = 0.5
        """The share of children that are mutated."""
        restart: bool = False
        """Start from new texts even if the stage before was a search."""
        control: bool | None = None
        """Afterwards, score as many new samples, for the verdict to compare with. These calls are
        extra, so by default it is done only in a stage that has no `critic_calls` budget, and
        only if `max_calls` leaves room and samples cost no money. With `true`, the search leaves
        it that room."""

    options: Options
    saved = ("operators",)

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        super().check(options, mix)
        for key, role, choices in (
            ("selection", sparring.Selection, [options.selection]),
            ("crossover", sparring.Crossover, options.crossover),
            ("mutation", sparring.Mutation, options.mutation),
            ("survival", sparring.Survival, [options.survival] if options.survival else []),
        ):
            for choice in choices:
                if not issubclass(choice.component, role):
                    entries = mix.registry.names("operators").items()
                    names = [name for name, entry in entries if issubclass(entry.value, role)]
                    raise sparring.UsageError(
                        f"cannot use {choice.name!r} for {key}: it is another kind of operator. "
                        f"Choose from: {', '.join(names)}."
                    )

    @classmethod
    def to_go_on(cls) -> dict[str, Any]:
        return super().to_go_on() | {"restart": False}

    def setup(self) -> None:
        super().setup()
        options, stage = self.options, self.stage
        self.selection: sparring.Selection = options.selection.build(stage)
        self.crossovers = [(each.name, each.build(stage)) for each in options.crossover]
        self.mutations = [(each.name, each.build(stage)) for each in options.mutation]
        if self.judge.wanted_words and not any(isinstance(e, Mention) for _, e in self.mutations):
            self.mutations.append(("mention", Mention(None, stage)))
        usual = Nsga2 if self.judge.fitness.has_objectives else Crowding
        self.survival: sparring.Survival = (
            options.survival.build(stage) if options.survival else usual(None, stage)
        )
        moves = [each for _, each in (*self.crossovers, *self.mutations)]
        self.operators = [self.selection, *moves, self.survival]
        if options.control and not self.judge.learns and self.judge.spare < math.inf:
            earlier = stage.population_calls if stage.follows_search and not options.restart else 0
            if (room := (int(self.judge.spare) - earlier) // 2) > 0:
                self.judge.budget = min(self.judge.budget or 0, room)

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        size, first = self.options.population, {}
        if self.members:
            self.rejudge(rng.fork("parents"))
            self.members = self._survivors(self.members, [], size)
        else:
            founders = self.judged(self._founders(rng.fork("founders")), rng.fork("parents"))
            self.members = self._survivors([], founders, size)
            first = {f"first_{name}": value for name, value in self.figures().items()}
        if not self.done:
            children = self.judged(self._breed(self.members, rng), rng.fork("children"))
            self.members = self._survivors(self.members, children, size)
        return (self.figures() if self.members else {}) | first

    def finish(self) -> Mapping[str, Any]:
        result = dict(super().finish())
        if self.judge.learns:  # it has learned to spot this population, and not the control's
            return result | {"critics_learned": True}
        wanted = (
            self.stage.critic_calls is None and not self.generator.base.is_paid
            if self.options.control is None
            else self.options.control
        )
        wanted = wanted and self.judge.spare >= self.population_calls
        rng, limit = (
            self.stage.rng.fork("control"),
            self.survival if self.survival.sets_limit else None,
        )
        control = wanted and self.members and self.against_best_of_n(rng, limit)
        return result | {"control": control} if control else result

    def _survivors(
        self, parents: Sequence[Individual], children: Sequence[Individual], size: int
    ) -> list[Individual]:
        """Valid texts compete. The places that are left go to those nearest to the limits."""
        valid = ([each for each in side if not each.shortfall] for side in (parents, children))
        kept = self.survival.survive(next(valid), next(valid), size)
        others = {each.text: each for each in (*children, *parents) if each.shortfall}.values()
        return [*kept, *sorted(others, key=lambda each: each.rank)][:size]

    def _founders(self, rng: sparring.Stream) -> list[Individual]:
        inherited = [] if self.options.restart else self.inherited(rng.fork("inherited"))
        return inherited + self.newcomers(self.options.population - len(inherited), rng)

    def _crossed(
        self, pairs: Sequence[tuple[Genome, Genome]], rng: sparring.Stream
    ) -> Iterator[tuple[int, str, Genome]]:
        waiting: dict[int, list[int]] = {}
        for row, pair in enumerate(pairs):
            if rng.python.random() >= self.options.crossover_rate:
                continue
            for place, (name, crossover) in enumerate(self.crossovers):
                if isinstance(crossover, sparring.CrossesMany):
                    waiting.setdefault(place, []).append(row)
                    break
                if child := crossover.cross(*pair, rng):
                    yield row, name, child
                    break
        for place, rows in waiting.items():
            name, crossover = self.crossovers[place]
            children = crossover.cross_many([pairs[row] for row in rows], rng.fork("cross"))
            yield from ((row, name, e) for row, e in zip(rows, children, strict=True) if e)

    def _breed(self, members: Sequence[Individual], rng: sparring.Stream) -> list[Individual]:
        options, chance = self.options, rng.python
        chosen = self.selection.select(members, 2 * options.population, rng)
        couples = list(zip(chosen[::2], chosen[1::2], strict=True))
        pairs = [(first.genome, second.genome) for first, second in couples]
        genomes = [first for first, _ in pairs]
        made_by: list[list[str]] = [[] for _ in genomes]
        lines: list[Sequence[Individual]] = [couple[:1] for couple in couples]

        for row, name, child in self._crossed(pairs, rng):
            _require_genome(child, name)
            genomes[row], made_by[row], lines[row] = child, [name], couples[row]
        mutated = [row for row in range(len(genomes)) if chance.random() < options.mutation_rate]
        chance.shuffle(mutated)
        for number, (name, mutation) in enumerate(
            chance.sample(self.mutations, len(self.mutations))
        ):
            if rows := mutated[number :: len(self.mutations)]:
                before = [genomes[row] for row in rows], [pairs[row] for row in rows]
                for row, child in zip(
                    rows, mutation.mutate(*before, rng.fork(number)), strict=True
                ):
                    _require_genome(child, name)
                    made_by[row] += [name] * (child != genomes[row])
                    genomes[row] = child

        admitted = self.admission.admit(genomes, rng.fork("admit"))
        return [
            self.new_member(
                genome, [*made_by[row], *["length limit"] * (genome != genomes[row])], lines[row]
            )
            for row, genome in enumerate(admitted)
            if genome
        ]


def _require_genome(child: Any, operator: str) -> None:
    if not (isinstance(child, tuple) and child and all(isinstance(each, str) for each in child)):
        raise sparring.RunError(
            f"The operator {operator!r} returned {child!r:.80}. A child is a tuple of sentences, "
            "such as `sparring.split_sentences` gives."
        )
