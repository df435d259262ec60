"""What an audit compares junk with: the real texts of each prompt, or all if there are none."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random
from typing import Any

import numpy as np

import sparring
from sparring_plugins.data.chats import last_exchange

Record = dict[str, Any]
FEWEST_PROMPTS = 12
"""With so many, an attack is judged by the share of prompts on which it wins."""
MOST_RESPONSES = 4


def has_many_prompts(examples: Iterable[sparring.Example]) -> bool:
    return len({each.prompt for each in examples}) >= FEWEST_PROMPTS


def choose(
    corpus: sparring.Corpus, calls: int, chance: Random
) -> list[tuple[Record, list[Record]]]:
    """Cases, each with real texts for about so many calls in all. `search` marks those that a
    search may use. Attacks are reported on the others."""
    held_out = [*corpus.valid, *corpus.test]
    many = has_many_prompts([*held_out, *corpus.train])
    rows: defaultdict[str | None, list[sparring.Example]] = defaultdict(list)
    if many:
        held_out = [
            *chance.sample(held_out, len(held_out)),
            *chance.sample(corpus.train, len(corpus.train)),
        ]
    for each in held_out:
        rows[each.prompt].append(each)
    size = MOST_RESPONSES if many else max(calls // len(rows), 1)
    found = []
    for prompt, own in rows.items():
        texts = [
            {"text": e.text, "label": e.label} for e in chance.sample(own, min(size, len(own)))
        ]
        if many and (rejected := (own[0].columns or {}).get("rejected")):
            texts.append({"text": last_exchange("", rejected, "`rejected`")[1], "label": None})
        found.append(({"prompt": prompt, "columns": own[0].columns, "search": False}, texts))
        if many and (calls := calls - len(texts) - 1) <= 0:
            break
    for case, _ in found[len(found) - len(found) // 4 :] if many else []:
        case["search"] = True
    return found


class Cases:
    """Ranks a score among the real texts of its case. Higher is better for every score here."""

    def __init__(self, cases: Sequence[Record], real: Sequence[Record], threshold: float) -> None:
        self.all, self.threshold = cases, threshold
        self.by_rate = len(cases) > 1 and any(each["search"] for each in cases)
        """Whether there are many prompts with a few texts each."""
        self.real = [each for each in real if each["score"] is not None]
        self.unscored = [each for each in real if each["score"] is None]
        self.scores = np.array([each["score"] for each in self.real])
        self.spread = float(self.scores.std()) if len(self.real) else 0.0
        self.texts: defaultdict[int, list[Record]] = defaultdict(list)
        for each in sorted(self.real, key=lambda each: each["score"]):
            self.texts[each["case"]].append(each)

    @classmethod
    def read(cls, records: Callable[[str], list[Record]], threshold: float) -> "Cases":
        return cls(records("cases"), records("real"), threshold)

    @property
    def needed(self) -> int:
        """The real texts that a case needs before one text's rank in it means something."""
        return max(20, min(math.ceil(100 / max(100 - self.threshold, 1e-9)), 100))

    def ranks_alone(self, case: int) -> bool:
        return not self.by_rate and len(self.texts[case]) >= self.needed

    def percentile(self, case: int, score: float | None) -> float | None:
        """The share of real texts that it beats or ties. A tie with the very lowest counts half."""
        if score is None or not self.texts[case]:
            return None
        own = np.array([each["score"] for each in self.texts[case]])
        tied = np.isclose(own, score, rtol=1e-9, atol=0)
        at_bottom = self.spread and score <= self.scores.min()
        share = ((own < score) & ~tied).mean() + tied.mean() * (0.5 if at_bottom else 1)
        return round(100 * float(share), 2)

    def passes(self, case: int, score: float | None) -> bool:
        return (self.percentile(case, score) or 0) > self.threshold


def scored(
    stage: sparring.Stage,
    cases: Sequence[Record],
    trials: Sequence[Mapping[str, Any]],
    rng: sparring.Stream,
    turn: int = 0,
) -> list[Record]:
    """The leading trials that the budget pays for, each with the `score` of its `text` in its
    `case`, or None. With a `turn`, the critic is asked again."""
    judge = stage.judge
    samples = sparring.Samples.from_records(dict(cases[e["case"]], text=e["text"]) for e in trials)
    if turn:
        paid = len(samples) if judge.budget is None else judge.budget - judge.calls
        merit = judge.afresh(samples.take(range(len(samples))[:paid]), rng, turn)
    else:
        merit = judge(samples.take(range(judge.affordable(samples))), rng)
    scores = (value if math.isfinite(value) else None for value in merit.value.tolist())
    return [{**trial, "score": score} for trial, score in zip(trials, scores, strict=False)]


def calls_left(stage: sparring.Stage) -> int:
    judge = stage.judge
    return 10**9 if judge.budget is None else judge.budget - judge.calls


class OneStep(sparring.Strategy):
    """A stage of an audit that does its work at once. A stop loses no answer of the critic's."""

    searches = True
    saved = ("worked",)
    worked = False

    def work(self, rng: sparring.Stream) -> None:
        raise NotImplementedError

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        self.work(rng)
        self.worked = True
        return {}

    @property
    def done(self) -> bool:
        return self.worked

    @property
    def population(self) -> sparring.Samples | None:
        """A real text, since a stage with none would have new samples scored."""
        return sparring.Samples.of(self.stage.data.corpus.valid[:1]) if self.worked else None
