"""What searches share: a population within limits, its scoring, and the control that it faces."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from sparring.data.examples import Example
from sparring.data.samples import Samples
from sparring.data.sentences import join_sentences
from sparring.errors import RunError, UsageError
from sparring.interfaces.fitness import Merit
from sparring.interfaces.mix import Mix
from sparring.interfaces.operator import Genome, Survival
from sparring.interfaces.strategy import Strategy
from sparring.interfaces.streams import Stream
from sparring.kit import ancestry
from sparring.kit.admission import Admission, AdmissionOptions
from sparring.kit.ancestry import NO_DETAILS, Details, Individual, as_samples
from sparring.kit.input_file import InputFile


class SearchOptions(AdmissionOptions):
    """The options of a `Search`."""

    population: Annotated[int, Field(ge=2)] = 200
    """How many texts are kept, and how many new ones each step tries."""
    target: float | None = None
    """Stop once a text has this fitness."""
    optional: bool = False
    """If no text can be made to start from, warn and go on to the next stage, and do not fail."""
    start: InputFile | None = None
    """Your own drafts, in a file such as `data` takes: one on each line, or in a column `text`.
    The search begins with them, and adds new texts if they are fewer than the population."""
    prompt: str | None = None
    """What every text responds to. If the data has this prompt, critics get its row's columns.
    By default, the first validation text's prompt."""


def _samples(members: Iterable[Individual]) -> Samples:
    return as_samples((each.genome, each.details) for each in members)


class Search(Strategy):
    """A strategy that keeps `members`, best first, and leaves the generator as it is.

    Its `step` makes texts with `newcomers` or `children`, has them `judged`, sets `members`, as
    `keep_fittest` does, and returns `figures`. Saving, limits and ancestry are taken care of.
    """

    Options: ClassVar[Any] = SearchOptions
    searches = True
    default_limit: ClassVar[Mapping[str, int]] = {"steps": 30}
    options: SearchOptions

    @classmethod
    def check(cls, options: Any, mix: Mix) -> None:
        limits = (options.min_length, options.max_length)
        if type(limits[0]) is type(limits[1]) and limits[0] is not None:
            least, most = (int(str(each).removesuffix("%")) for each in limits)
            if least > most:
                raise UsageError("has a min_length above its max_length.")

    @classmethod
    def population_size(cls, options: Any) -> int:
        return int(options.population)

    @classmethod
    def to_go_on(cls) -> dict[str, Any]:
        return {"start": None}

    def setup(self) -> None:
        if asked := self._prompt():
            prompts = {"train": asked, "valid": asked}
            self.generator = self.stage.generator = self.generator.answering(prompts)
        self.admission = Admission(self.options, self.stage, asked)
        self._drafts_given = self._gave_up = False
        self._drafts: list[Genome] = []
        if self.options.start:
            texts = dict.fromkeys(self.stage.read_texts(self.options.start.fetch()))
            self._drafts = list(map(self.stage.data.tokenizer.genome, texts))
            self.admission.make_room_for(self._drafts)
        self.members: list[Individual] = []
        self.born = self.inherited_calls = 0

    def _prompt(self) -> Samples | None:
        wanted, corpus = self.options.prompt, self.stage.data.corpus
        if wanted is None and not corpus.has_prompts:
            return None
        rows = chain(corpus.valid, corpus.test, corpus.train)
        known = (each for each in rows if each.prompt and wanted in (None, each.prompt))
        return Samples.of([next(known, Example("", prompt=wanted))]).blank()

    @property
    def population(self) -> Samples | None:
        return _samples(self.members) if self.members else None

    @property
    def done(self) -> bool:
        target = self.options.target
        reached = target is not None and any(each.value >= target for each in self.members)
        return reached or self._gave_up

    def finish(self) -> Mapping[str, Any]:
        self.stage.record("ancestry", (e.record() for e in ancestry.with_ancestors(self.members)))
        winners = sum(each.value > -np.inf for each in self.members)
        return {"population_calls": self.population_calls, "winners": winners}

    @property
    def population_calls(self) -> int:
        """Every critic call that went into the members, those of earlier searches included."""
        return self.inherited_calls + self.judge.calls

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "born": self.born,
            "inherited_calls": self.inherited_calls,
            "members": ancestry.pack(self.members),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.born, self.members = state["born"], ancestry.unpack(state["members"])
        self._drafts_given = True
        self.inherited_calls = state.get("inherited_calls", 0)

    def new_member(
        self,
        genome: Genome,
        made_by: Sequence[str],
        parents: Sequence[Individual] = (),
        details: Details = NO_DETAILS,
    ) -> Individual:
        """A text with its place in the ancestry, and no fitness yet."""
        self.born += 1
        member = Individual(self.born, genome, tuple(made_by), tuple(parents), details=details)
        if parents:
            member.generation, member.details = self.stage.step + 1, parents[0].details
        return member

    def newcomers(self, count: int, rng: Stream) -> list[Individual]:
        """About so many new texts, within the limits. At first they begin with all the drafts."""
        own = [] if self._drafts_given else self._admitted_drafts(rng.fork("drafts"))
        self._drafts_given = True
        drawn = self.admission.new(count - len(own), rng)
        return own + [
            self.new_member(g, [self.options.source], (), details) for g, details in drawn
        ]

    def _admitted_drafts(self, rng: Stream) -> list[Individual]:
        """The texts of `start`, less any that cannot be brought within the limits on length."""
        genomes, texts = self.admission.admit(self._drafts, rng), Samples([""] * len(self._drafts))
        if changed := [old for new, old in zip(genomes, self._drafts, strict=True) if new != old]:
            limits = self.admission
            self.stage.warn(
                "drafts",
                f"{len(changed)} draft(s), such as {join_sentences(changed[0])!r:.80}, were "
                f"changed or left out: a text must have {limits.least} to {limits.most} tokens"
                f"{'' if self.options.copies else ', and be no near copy of a real one'}.",
            )
        pairs = zip(genomes, self.admission.details(texts), strict=True)
        return [self.new_member(g, ["draft"], (), details) for g, details in pairs if g]

    def inherited(self, rng: Stream) -> list[Individual]:
        """The texts of the stage before, if that was a search."""
        if not (self.stage.population and self.stage.follows_search):
            return []
        self.inherited_calls = self.stage.population_calls
        texts = self.stage.population.take(
            range(len(self.stage.population))[: self.options.population]
        )
        genomes = self.admission.admit(
            list(map(self.stage.data.tokenizer.genome, texts.texts)), rng
        )
        pairs = zip(genomes, self.admission.details(texts), strict=True)
        return [self.new_member(g, ["earlier search"], (), details) for g, details in pairs if g]

    def children(
        self, texts: Sequence[str], parents: Sequence[Individual], made_by: str, rng: Stream
    ) -> list[Individual]:
        """Texts made from one parent each, less any that cannot be brought within the limits."""
        genomes = self.admission.admit(list(map(self.stage.data.tokenizer.genome, texts)), rng)
        pairs = zip(genomes, parents, strict=True)
        return [self.new_member(genome, [made_by], [parent]) for genome, parent in pairs if genome]

    def judged(self, new: Sequence[Individual], rng: Stream) -> list[Individual]:
        """The leading ones that the budget pays for, with their fitness."""
        samples = _samples(new)
        # With no members yet and nothing to spend, asking for one ends the stage.
        paid = list(new[: max(self.judge.affordable(samples), not self.members)])
        _assign(paid, self.judge(samples.take(range(len(paid))), rng))
        for each in paid:
            each.calls = self.judge.calls
        return paid

    def rejudge(self, rng: Stream) -> None:
        """Score the members afresh, since a critic may have learned. If none has, this is free."""
        _assign(self.members, self.judge(_samples(self.members), rng))

    def keep_fittest(self, new: Sequence[Individual]) -> None:
        """Make the members the best different texts among themselves and these."""
        distinct = {each.text: each for each in [*new, *self.members]}.values()
        self.members = sorted(distinct, key=lambda each: each.rank)[: self.options.population]

    def figures(self) -> dict[str, float]:
        """The members' mean and best fitness, for `step` to return."""
        if not self.members:
            told = (
                f"No text of {self.admission.least} to {self.admission.most} tokens could be made "
                "for the search to start from. Widen min_length and max_length, or allow copies."
            )
            if self.generator.base.is_paid:
                told += " Or the generator's `max_calls` is spent."
            if not self.options.optional:
                raise RunError(told)
            self.stage.warn("no search", told)
            self._gave_up = True
            return {}
        values = np.array([each.value for each in self.members])
        values = values[np.isfinite(values)]
        return {"fitness": values.mean(), "best_fitness": values.max()} if len(values) else {}

    def against_best_of_n(self, rng: Stream, survival: Survival | None = None) -> dict[str, Any]:
        """Score as many new texts as went into the members, and see whose are at the top.

        If the search did no better than sampling, `wins` would be about half of `places`. With
        a `survival`, the new texts must come through it, a generation at a time.
        """
        size, calls = len(self.members), self.population_calls
        seen: set[int] = set()
        kept: list[Individual] = []
        idle, failed = 0, self.judge.failed
        for turn in (rng.fork(number) for number in range(calls)):
            drawn = self.admission.new(min(calls - len(seen), 1024), turn)
            fresh = {
                key: each for each in drawn if (key := hash(join_sentences(each[0]))) not in seen
            }
            seen.update(fresh)
            new = [Individual(0, genome, (), (), details=more) for genome, more in fresh.values()]
            _assign(new, self.judge.aside(_samples(new), turn))
            if survival is None:
                kept = sorted([*kept, *new], key=lambda each: -each.value)[:size]
            else:
                for start in range(0, len(new), size):
                    kept = survival.survive(kept, new[start : start + size], size)
            idle += len(fresh) * 10 < len(drawn) or not drawn
            if len(seen) >= calls or idle == 10:  # a small generator runs out of new texts
                break
        distinct = _samples({each.text: each for each in self.members}.values())
        ours = self.judge.aside(distinct, rng).value  # clones of one text win one place
        theirs = np.array([each.value for each in reversed(kept)])
        ours, theirs = ours[np.isfinite(ours)], theirs[np.isfinite(theirs)]
        if not len(ours):
            return {}
        size = min(size, len(ours) + len(theirs))
        bar = np.sort(np.concatenate([ours, theirs]))[-size]
        above, level = (
            [int(test(each, bar).sum()) for each in (ours, theirs)]
            for test in (np.greater, np.equal)
        )
        return {
            "critic_calls": len(seen),
            "failed": self.judge.failed - failed,
            "fitness": float(theirs.mean()) if len(theirs) else None,
            "best_fitness": float(theirs.max()) if len(theirs) else None,
            "search_best_fitness": float(ours.max()),
            "places": size,
            "wins": above[0] + (size - sum(above)) * level[0] / sum(level),
        }


def _assign(members: Sequence[Individual], merit: Merit) -> None:
    for row, each in enumerate(members):
        each.value = float(merit.value[row])
        each.shortfall = None if merit.shortfall is None else float(merit.shortfall[row])
        each.objectives = (
            None if merit.objectives is None else tuple(merit.objectives[row].tolist())
        )
