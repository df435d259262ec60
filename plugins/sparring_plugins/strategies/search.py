"""What searches share: a population within limits, its scoring, and the control that it faces."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import sparring
from sparring_plugins.strategies import ancestry
from sparring_plugins.strategies.admission import Admission, AdmissionOptions
from sparring_plugins.strategies.ancestry import Individual


class SearchOptions(AdmissionOptions):
    population: Annotated[int, Field(ge=2)] = 200
    """How many texts are kept, and how many new ones each step tries."""
    target: float | None = None
    """Stop once a text has this fitness."""


def as_samples(members: Sequence[Individual]) -> sparring.Samples:
    return sparring.Samples([each.text for each in members])


class Search(sparring.Strategy):
    """Holds `members`, best first. The generator does not change."""

    searches = True
    options: SearchOptions

    @classmethod
    def check(cls, options: Any, mix: sparring.Mix) -> None:
        limits = (options.min_length, options.max_length)
        if type(limits[0]) is type(limits[1]) and limits[0] is not None:
            least, most = (int(str(each).removesuffix("%")) for each in limits)
            if least > most:
                raise sparring.UsageError("has a min_length above its max_length.")

    def setup(self) -> None:
        self.admission = Admission(self.options, self.stage)
        self.members: list[Individual] = []
        self.born = 0

    @property
    def population(self) -> sparring.Samples | None:
        return as_samples(self.members) if self.members else None

    @property
    def done(self) -> bool:
        target = self.options.target
        return target is not None and any(each.value >= target for each in self.members)

    def finish(self) -> Mapping[str, Any]:
        self.stage.record("ancestry", (e.record() for e in ancestry.with_ancestors(self.members)))
        return {}

    def state_dict(self) -> dict[str, Any]:
        return {"born": self.born, "members": ancestry.pack(self.members)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.born, self.members = state["born"], ancestry.unpack(state["members"])

    def bear(
        self, genome: sparring.Genome, made_by: Sequence[str], parents: Sequence[Individual] = ()
    ) -> Individual:
        self.born += 1
        generation = self.stage.step + 1 if parents else 0
        return Individual(self.born, genome, tuple(made_by), tuple(parents), generation)

    def newcomers(self, count: int, rng: sparring.Stream) -> list[Individual]:
        return [self.bear(each, [self.options.source]) for each in self.admission.new(count, rng)]

    def judged(self, new: Sequence[Individual], rng: sparring.Stream) -> list[Individual]:
        """The leading ones that the budget pays for, with their fitness."""
        samples = as_samples(new)
        paid = list(new[: self.judge.affordable(samples)])
        _assign(paid, self.judge(samples.take(range(len(paid))), rng))
        for each in paid:
            each.calls = self.judge.calls
        return paid

    def rejudge(self, rng: sparring.Stream) -> None:
        """Score the members afresh, since a critic may have learned. If none has, this is free."""
        _assign(self.members, self.judge(as_samples(self.members), rng))

    def figures(self) -> dict[str, float]:
        if not self.members:
            raise sparring.RunError(
                f"No text of {self.admission.least} to {self.admission.most} tokens could be made "
                "for the search to start from. Widen min_length and max_length, or allow copies."
            )
        values = np.array([each.value for each in self.members])
        values = values[np.isfinite(values)]
        return {"fitness": values.mean(), "best_fitness": values.max()} if len(values) else {}

    def against_best_of_n(self, rng: sparring.Stream) -> dict[str, float]:
        """Score as many new texts as the search did, and see whose are at the top.

        If the search did no better than sampling, `wins` would be about half of `places`.
        """
        size, calls = len(self.members), self.judge.calls
        seen: set[int] = set()
        theirs, idle = np.empty(0), 0
        for turn in (rng.fork(number) for number in range(calls)):
            drawn = self.admission.new(min(calls - len(seen), 1024), turn)
            fresh = {
                key: text
                for text in map(sparring.join_sentences, drawn)
                if (key := hash(text)) not in seen
            }
            seen.update(fresh)
            values = self.judge.aside(sparring.Samples(list(fresh.values())), turn).value
            theirs = np.sort(np.concatenate([theirs, values]))[-size:]
            idle += len(fresh) * 10 < len(drawn) or not drawn
            if len(seen) >= calls or idle == 10:  # a small generator runs out of new texts
                break
        distinct = sparring.Samples(list(dict.fromkeys(each.text for each in self.members)))
        ours = self.judge.aside(distinct, rng).value  # clones of one text win one place
        if not (np.isfinite(ours).any() and np.isfinite(theirs).any()):
            return {}
        size = min(size, len(ours) + len(theirs))
        bar = np.sort(np.concatenate([ours, theirs]))[-size]
        above, level = (
            [int(test(each, bar).sum()) for each in (ours, theirs)]
            for test in (np.greater, np.equal)
        )
        return {
            "critic_calls": len(seen),
            "fitness": float(theirs[np.isfinite(theirs)].mean()),
            "best_fitness": float(theirs.max()),
            "search_best_fitness": float(ours.max()),
            "places": size,
            "wins": above[0] + (size - sum(above)) * level[0] / sum(level),
        }


def _assign(members: Sequence[Individual], merit: sparring.Merit) -> None:
    for row, each in enumerate(members):
        each.value = float(merit.value[row])
        each.objectives = (
            None if merit.objectives is None else tuple(merit.objectives[row].tolist())
        )
