"""The judge: owns the critics, the fitness, the score cache and the count of texts scored."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring.dataset import Dataset
from sparring.errors import RunError
from sparring.interfaces.critic import Discriminator
from sparring.interfaces.fitness import Fitness, Merit, Scores
from sparring.panel import Forger, Seat
from sparring.samples import Samples
from sparring.score_cache import ScoreCache, keys_of
from sparring.streams import Stream


class BudgetSpent(Exception):
    """A request would exceed the stage's `critic_calls`. The engine ends the stage."""


@dataclass(frozen=True)
class Scorecard:
    """Every critic's score for a batch, held-out critics included, and the merit if any."""

    scores: Mapping[str, Scores]
    merit: Merit | None

    def records(self, samples: Samples) -> list[dict[str, Any]]:
        """`text`, `scores` and `fitness` for each text, with None for what is unscorable."""

        def number(value: float) -> float | None:
            return float(value) if np.isfinite(value) else None

        return [
            {
                "text": text,
                **({} if group is None else {"group": group}),
                "scores": {name: number(each.values[row]) for name, each in self.scores.items()},
                "fitness": None if self.merit is None else number(self.merit.value[row]),
            }
            for row, (text, group) in enumerate(zip(samples.texts, samples.groups, strict=True))
        ]


class Judge:
    """Turns texts into merit, for one stage. Its critics outlive it and go on to the next."""

    def __init__(
        self,
        seats: Mapping[str, Seat],
        fitness: Fitness,
        *,
        budget: int | None = None,
        frozen: Collection[str] = (),
    ) -> None:
        self.seats = seats
        self.fitness = fitness
        self.budget = budget
        self.frozen = frozen
        self.calls = 0
        """Texts scored for the strategy. Each counts once, however many critics read it."""
        self.unscorable = 0
        """How many of those some critic could not score."""
        self._steering = {
            name: seat
            for name, seat in seats.items()
            if fitness.needs_critics and not seat.held_out
        }
        self._caches = {name: ScoreCache() for name in self._steering}

    @property
    def budget_spent(self) -> float:
        """The share of the budget that is used, or 0 if there is none."""
        return self.calls / self.budget if self.budget else 0.0

    @property
    def learns(self) -> bool:
        """Whether a critic that steers is learning in this stage."""
        return bool(self._learners().keys() & self._steering.keys())

    def affordable(self, samples: Samples) -> int:
        """How many of the leading texts the rest of the budget would pay for."""
        if self.budget is None:
            return len(samples)
        new = list(self._unseen(keys_of(samples)).values())
        left = self.budget - self.calls
        return new[left] if len(new) > left else len(samples)

    def __call__(self, samples: Samples, rng: Stream, *, remember: bool = True) -> Merit:
        """The merit of each text. An unscorable text has -inf throughout.

        Pass `remember=False` for texts that will not come up again, such as rollouts.
        """
        if not remember:
            self._spend(len(samples))
            answers = {name: seat.ask(samples) for name, seat in self._steering.items()}
            new = list(range(len(samples)))
        else:
            keys = keys_of(samples)
            unseen = self._unseen(keys)
            self._spend(len(unseen))
            answers, new = {}, list(unseen.values())
            for name, cache in self._caches.items():
                wanted = {key: row for key, row in unseen.items() if key not in cache}
                fresh = self.seats[name].ask(samples.take(list(wanted.values())))
                cache.update(zip(wanted, fresh.tolist(), strict=True))
                answers[name] = np.array([cache[key] for key in keys], dtype=np.float64)
                cache.trim()
        merit = self._combine(answers, len(samples), rng)
        self.unscorable += int(np.isneginf(merit.value[new]).sum())
        return merit

    def aside(self, samples: Samples, rng: Stream) -> Merit:
        """Merit for a control or a check. This is not counted, and leaves no trace in the judge."""
        return self._combine(self._uncounted(samples, self._steering), len(samples), rng)

    def scorecard(self, samples: Samples, rng: Stream) -> Scorecard:
        """As `aside`, with every critic's score."""
        answers = self._uncounted(samples, self.seats)
        scores = {name: self.seats[name].scores(each) for name, each in answers.items()}
        if self.fitness.needs_critics and not self._steering:
            return Scorecard(scores, None)
        steering = {name: answers[name] for name in self._steering}
        return Scorecard(scores, self._combine(steering, len(samples), rng))

    def train(self, views: Mapping[str, Dataset], forge: Forger, rng: Stream) -> dict[str, float]:
        """Give each discriminator that is not frozen its rounds, and return their losses."""
        losses = {}
        for name, rounds in self._learners().items():
            seat = self.seats[name]
            losses[f"loss/{name}"] = seat.train(rounds, views[name], forge, rng.fork(name))
            if name in self._caches:
                self._caches[name].clear()
        return losses

    def state_dict(self) -> dict[str, Any]:
        caches = {name: cache.state_dict() for name, cache in self._caches.items()}
        return {"calls": self.calls, "unscorable": self.unscorable, "caches": caches}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.calls, self.unscorable = state["calls"], state["unscorable"]
        for name, cache in self._caches.items():
            cache.load_state_dict(state["caches"][name])

    def _uncounted(
        self, samples: Samples, seats: Mapping[str, Seat]
    ) -> dict[str, NDArray[np.float64]]:
        answers, keys = {}, keys_of(samples)
        for name, seat in seats.items():
            known = self._caches.get(name, ScoreCache())
            new = [row for row, key in enumerate(keys) if key not in known]
            answers[name] = np.array([known.get(key, np.nan) for key in keys], dtype=np.float64)
            answers[name][new] = seat.ask(samples.take(new))
        return answers

    def _learners(self) -> dict[str, int]:
        return {
            name: seat.critic.schedule.rounds
            for name, seat in self.seats.items()
            if isinstance(seat.critic, Discriminator)
            and seat.critic.schedule.rounds
            and name not in self.frozen
        }

    def _unseen(self, keys: list[bytes]) -> dict[bytes, int]:
        """The first row of each text that some critic has yet to score, in row order."""
        unseen: dict[bytes, int] = {}
        caches = list(self._caches.values())
        for row, key in enumerate(keys):
            if not (caches and all(key in cache for cache in caches)):
                unseen.setdefault(key, row)
        return unseen

    def _spend(self, calls: int) -> None:
        if self.budget is not None and self.calls + calls > self.budget:
            raise BudgetSpent
        self.calls += calls

    def _combine(
        self, answers: Mapping[str, NDArray[np.float64]], count: int, rng: Stream
    ) -> Merit:
        scorable = np.ones(count, dtype=bool)
        for each in answers.values():
            scorable &= ~np.isnan(each)
        scores = {name: self.seats[name].scores(each[scorable]) for name, each in answers.items()}
        merit = self.fitness.combine(scores, int(scorable.sum()), rng)
        if not isinstance(merit, Merit):
            raise RunError(
                f"The fitness {type(self.fitness).__name__} must return a sparring.Merit."
            )

        def widen(values: NDArray[np.float64]) -> NDArray[np.float64]:
            values = np.asarray(values, dtype=np.float64)
            if values.shape[:1] != (scorable.sum(),) or not (values < np.inf).all():
                name = type(self.fitness).__name__
                raise RunError(f"The fitness {name} did not give each text a number.")
            full = np.full((count, *values.shape[1:]), -np.inf)
            full[scorable] = values
            return full

        objectives = None if merit.objectives is None else widen(merit.objectives)
        return Merit(widen(merit.value), widen(merit.log_weight), objectives)
