"""The judge of one stage: its critics, its fitness and its budget."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from sparring.data.samples import Samples
from sparring.data.tokens import Tokens
from sparring.errors import RunError
from sparring.interfaces.critic import Discriminator
from sparring.interfaces.fitness import Fitness, Merit
from sparring.interfaces.judge import Scorecard
from sparring.interfaces.streams import Stream
from sparring.scoring.budget import Allowance
from sparring.scoring.cache import ScoreCache, keys_of
from sparring.scoring.options import ScorerOptions
from sparring.scoring.scorer import RealTexts, Scorer, Writer
from sparring.scoring.sending import NO_ANSWER

Answers = Mapping[str, NDArray[np.float64]]
COUNTS = ("calls", "unscorable", "failed", "spare")


class BudgetSpent(RunError):
    """A request would exceed the stage's calls. During a step, the engine ends the stage."""


def steers(name: str, options: ScorerOptions, fitness: type[Fitness], settings: Any) -> bool:
    """Whether a critic has a say, by its weight or by a limit."""
    has_say = fitness.direction(settings, name) != 0 or (options.limited and fitness.needs_critics)
    return has_say and not options.held_out


class StageJudge:
    """Implements `Judge`. Its scorers outlive it and go on to the next stage."""

    def __init__(
        self,
        scorers: Mapping[str, Scorer],
        fitness: Fitness,
        *,
        stage: str = "",
        budget: int | None = None,
        frozen: Collection[str] = (),
        allowances: Mapping[str, Allowance] | None = None,
    ) -> None:
        self.scorers, self.fitness, self._stage = scorers, fitness, stage
        self.calls = self.unscorable = self.failed = 0
        self.held_out = [name for name, each in scorers.items() if each.options.held_out]
        self._caches = {
            name: ScoreCache()
            for name, each in scorers.items()
            if steers(name, each.options, type(fitness), fitness.options)
        }
        """What the strategy has had of each critic that steers."""
        self.rounds = {
            name: each.critic.schedule.rounds
            for name, each in scorers.items()
            if isinstance(each.critic, Discriminator)
            and each.critic.schedule.rounds
            and name not in frozen
        }
        self.steering = list(self._caches)
        self.wanted_words = [w for n in self.steering for w in scorers[n].critic.wanted_words]
        self.learns = bool(self.rounds.keys() & self._caches.keys())
        self.discriminators = [name for name, each in scorers.items() if each.critic.discriminates]
        self._allowances = allowances or {}
        self._capped = {n: each for n, each in self._allowances.items() if each.steers}
        self.spare: float = min((each.strategy for each in self._capped.values()), default=math.inf)
        self.budget = int(min(budget or math.inf, self.spare)) if self._capped else budget
        self._measured: Counter[str] = Counter()
        self.history: list[dict[str, Any]] | None = None
        """If a later stage replays them, where the strategy's new texts are noted."""
        self._short = False
        """Whether retries have used up what a critic's cap had left for the strategy."""

    @property
    def budget_spent(self) -> float:
        if self._short or self.budget == 0:
            return 1.0
        return self.calls / self.budget if self.budget else 0.0

    def affordable(self, samples: Samples) -> int:
        if self.budget is None:
            return len(samples)
        new = self._unseen(keys_of(samples))
        paid = self._payable(samples.take(new))
        return new[paid] if paid < len(new) else len(samples)

    def __call__(self, samples: Samples, rng: Stream, *, remember: bool = True) -> Merit:
        keys = keys_of(samples) if remember else None
        new = range(len(samples)) if keys is None else self._unseen(keys)
        if self.budget is not None and self._payable(samples.take(new)) < len(new):
            raise BudgetSpent(f"{len(new):,} more texts would exceed the budget of critic calls.")
        self.calls += len(new)
        self.spare -= len(new)
        if self.history is not None and remember:
            self.history += samples.take(new).records()
        answers = {}
        for name, cache in self._caches.items():
            if keys is None:
                answers[name] = self.scorers[name].ask(samples, "strategy")
            else:
                frozen_in = "" if name in self.rounds else self._stage
                answers[name] = found = self._ask(name, samples, keys, "strategy", frozen_in)
                pairs = zip(keys, found.tolist(), strict=True)
                cache.update(pair for pair in pairs if pair[1] != NO_ANSWER)
                cache.trim()
        self.unscorable += int(_unscorable(answers, len(samples))[new].sum())
        self.failed += _failed(answers)
        return self._merit(self.fitness, answers, len(samples), rng)

    def advice(self, samples: Samples, tokens: Tokens, rng: Stream) -> torch.Tensor:
        left = [self.scorers[name].calls.left - each.keep for name, each in self._capped.items()]
        if self.budget is not None and len(tokens) > min([self.budget - self.calls, *left]):
            raise BudgetSpent(
                f"{len(tokens):,} more texts would exceed the budget of critic calls."
            )
        self.calls += len(tokens)
        self.spare -= len(tokens)
        asked = [n for n in self.steering if self.fitness.direction(self.fitness.options, n)]
        advice = {name: self.scorers[name].advice(samples, tokens) for name in asked}
        weights = np.empty((int(tokens.predicted.sum()), tokens.tokenizer.outputs), np.float32)
        # The fitness gets each position's tokens as it would a batch of texts.
        for row, out in enumerate(weights):
            scores = {name: self.scorers[name].scores(each[row]) for name, each in advice.items()}
            out[:] = self.fitness.combine(scores, len(out), rng).log_weight
        return torch.from_numpy(weights)

    def afresh(self, samples: Samples, rng: Stream, turn: int) -> Merit:
        if self.budget is not None and len(samples) > self.budget - self.calls:
            raise BudgetSpent(f"{len(samples):,} more texts would exceed the budget of calls.")
        self.calls += len(samples)
        self.spare -= len(samples)
        answers = {n: self.scorers[n].ask(samples, "strategy", turn=turn) for n in self._caches}
        self.failed += _failed(answers)
        return self._merit(self.fitness, answers, len(samples), rng)

    def aside(self, samples: Samples, rng: Stream) -> Merit:
        keys = keys_of(samples)
        if (new := len(self._unseen(keys))) > self.spare:
            raise BudgetSpent("A control asked for more texts than `max_calls` leaves it.")
        self.spare -= new
        answers = {name: self._ask(name, samples, keys, "control") for name in self._caches}
        self.failed += _failed(answers)
        return self._merit(copy.deepcopy(self.fitness), answers, len(samples), rng)

    def recalled(self, samples: Samples, rng: Stream) -> Merit:
        answers = {}
        for name in self._caches:
            scorer, capped = self.scorers[name], self._capped.get(name)
            paid = scorer.affordable(samples, capped.keep if capped else 0)
            found = scorer.ask(samples.take(range(paid)), "replay")
            answers[name] = np.pad(found, (0, len(samples) - paid), constant_values=NO_ANSWER)
        return self._merit(copy.deepcopy(self.fitness), answers, len(samples), rng)

    def scorecard(
        self, samples: Samples, rng: Stream, purpose: str = "measuring", *, last: bool = False
    ) -> Scorecard:
        """`last` is for the stage's final texts, which have first claim on its calls."""
        count = len(samples)
        fitted = [name for name, each in self.scorers.items() if each.real_scale]
        # A discriminator's accuracy takes real texts too, so it keeps half of its calls for them.
        found = {
            n: self.measure(n, samples, purpose, last=last, parts=1 + (n in self.discriminators))
            for n in fitted
        }
        answers = {
            n: np.pad(a, (0, count - len(a)), constant_values=NO_ANSWER) for n, a in found.items()
        }
        scores = {name: self.scorers[name].scores(each) for name, each in answers.items()}
        steering = {name: answers[name] for name in self._caches if name in answers}
        asked = np.arange(count) < min((len(found[name]) for name in steering), default=0)
        complete = len(steering) == len(self._caches) and (
            steering or not self.fitness.needs_critics
        )
        merit = self._merit(copy.deepcopy(self.fitness), steering, count, rng) if complete else None
        return Scorecard(
            scores,
            merit,
            asked & _unscorable(steering, count),
            self._shortfall(steering, count) > 0,
        )

    def measure(
        self, name: str, samples: Samples, purpose: str, *, last: bool, parts: int = 1
    ) -> NDArray[np.float64]:
        """One critic's answers, for as many leading texts as one of `parts` of its room allows."""
        keys = keys_of(samples)
        if allowance := self._allowances.get(name):
            # A stage that took no step, as one that is copied in, has its strategy's calls too.
            room = allowance.measuring + (allowance.strategy if last and not self.calls else 0)
            room = -(-max((room if last else room // 2) - self._measured[name], 0) // parts)
            new = list(self._caches.get(name, ScoreCache()).missing(keys).values())
            self._measured[name] += min(len(new), room)
            paid = samples.take(range(new[room] if len(new) > room else len(keys)))
            keys = keys[: self.scorers[name].affordable(paid, 0) if new else len(keys)]
        return self._ask(name, samples, keys, purpose)

    def train(self, real: RealTexts, write: Writer, rng: Stream) -> dict[str, float]:
        """Give each discriminator that is not frozen its rounds, and return their losses."""
        losses = {}
        for name, rounds in self.rounds.items():
            losses[f"loss/{name}"] = self.scorers[name].train(rounds, real, write, rng.fork(name))
            self._caches.get(name, ScoreCache()).clear()
        return losses

    def scored(self) -> dict[bytes, float]:
        """The keys of the texts that the strategy has had scored, as far as they are remembered."""
        return {key: 0.0 for cache in self._caches.values() for key in cache}

    def goals(self) -> dict[str, int]:
        """For each critic, 1 if a higher score is better here, -1 if a lower is, 0 if neither."""
        fitness, goals = self.fitness, {}
        for name, each in self.scorers.items():
            direction, limits = fitness.direction(fitness.options, name), each.options
            if limits.limited and not direction:
                goals[name] = (limits.at_least is not None) - (limits.at_most is not None)
            else:
                goals[name] = (direction or 1) * each.sign
        return goals

    def state_dict(self) -> dict[str, Any]:
        caches = {name: cache.state_dict() for name, cache in self._caches.items()}
        counts = {key: getattr(self, key) for key in COUNTS}
        return counts | {"caches": caches, "measured": self._measured}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        vars(self).update({key: state[key] for key in COUNTS if key in state})
        self._measured = Counter(state["measured"])
        for name, cache in self._caches.items():
            cache.load_state_dict(state["caches"][name])

    def _ask(
        self, name: str, samples: Samples, keys: list[bytes], purpose: str, frozen_in: str = ""
    ) -> NDArray[np.float64]:
        """Answers for the leading texts that have keys, from the stage's cache where it can."""
        known = self._caches.get(name, ScoreCache())
        new = known.missing(keys)
        found = self.scorers[name].ask(samples.take(list(new.values())), purpose, frozen_in)
        fresh = dict(zip(new, found.tolist(), strict=True))
        return np.array([fresh[key] if key in fresh else known[key] for key in keys], np.float64)

    def _unseen(self, keys: list[bytes]) -> list[int]:
        """The first row of each text that some critic has yet to score for the strategy."""
        caches = list(self._caches.values()) or [ScoreCache()]
        return sorted({row for cache in caches for row in cache.missing(keys).values()})

    def _payable(self, new: Samples) -> int:
        assert self.budget is not None
        count = min(len(new), self.budget - self.calls)
        for name, allowance in self._capped.items():
            if (paid := self.scorers[name].affordable(new, allowance.keep)) < count:
                count, self._short = paid, True
        return count

    def _shortfall(self, answers: Answers, count: int) -> NDArray[np.float64]:
        return sum((self.scorers[n].shortfall(e) for n, e in answers.items()), np.zeros(count))

    def _merit(self, fitness: Fitness, answers: Answers, count: int, rng: Stream) -> Merit:
        shortfall = np.where(_unscorable(answers, count), np.inf, self._shortfall(answers, count))
        valid = shortfall == 0
        scores = {name: self.scorers[name].scores(each[valid]) for name, each in answers.items()}
        merit, culprit = fitness.combine(scores, int(valid.sum()), rng), type(fitness).__name__
        if not isinstance(merit, Merit):
            raise RunError(f"The fitness {culprit} must return a sparring.Merit.")

        def widen(values: NDArray[np.float64]) -> NDArray[np.float64]:
            values = np.asarray(values, dtype=np.float64)
            if values.shape[:1] != (valid.sum(),) or not (values < np.inf).all():
                raise RunError(f"The fitness {culprit} did not give each text a number.")
            full = np.full((count, *values.shape[1:]), -np.inf)
            full[valid] = values
            return full

        objectives = None if merit.objectives is None else widen(merit.objectives)
        limited = any(self.scorers[name].options.limited for name in answers)
        return Merit(
            widen(merit.value), widen(merit.log_weight), objectives, shortfall if limited else None
        )


def _unscorable(answers: Answers, count: int) -> NDArray[np.bool_]:
    return np.asarray(~np.isfinite([np.zeros(count), *answers.values()]).all(0))


def _failed(answers: Answers) -> int:
    return int(np.any([each == NO_ANSWER for each in answers.values()], axis=0).sum())


def records_of(samples: Samples, card: Scorecard) -> list[dict[str, Any]]:
    """`text`, `scores` and `fitness` for each text, with None where there is no number."""

    def number(value: float) -> float | None:
        return float(value) if math.isfinite(value) else None

    records = samples.records()
    for row, record in enumerate(records):
        record["scores"] = {
            n: number(each.sign * each.values[row]) for n, each in card.scores.items()
        }
        record["fitness"] = None if card.merit is None else number(card.merit.value[row])
    return records
