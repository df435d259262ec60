"""The last stage of an audit: decides which high scores are finds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

import sparring
from sparring_plugins.tools.audit.attacks import ADDITIONS, METHODS, Attack
from sparring_plugins.tools.audit.cases import Cases, OneStep, Record, calls_left, scored
from sparring_plugins.tools.audit.checks import alike, reasons
from sparring_plugins.tools.audit.rates import beyond_chance

FINDS_PER_METHOD, CHECKED_PER_METHOD = 5, 16
MOST_REPEATED, MOST_BASES, MOST_REFERENCES = 24, 40, 100
NOISY_TURNS, FEWEST_TRIALS, LOWEST_FOR_RATES = 4, 8, 95


class Confirm(OneStep):
    """For `audit`: scores real texts and high-scoring junk again, and tries attacks on new texts.

    A searched text is junk only if a check that does not ask the grader rejects it.
    """

    class Options(sparring.Options):
        percentile: Annotated[float, Field(ge=0, le=100)] = 95
        """A find ranks above this among real texts. `--fail-above` sets it."""
        model: Annotated[str | None, sparring.FolderOrName()] = "distilbert/distilgpt2"
        """The language model that checks fluency. It is downloaded only if a text needs it."""

    default_limit = {"critic_calls": 900}

    def work(self, rng: sparring.Stream) -> None:
        stage, self.rng = self.stage, rng
        self.cases = cases = Cases.read(stage.records, self.options.percentile)
        if not cases.real:
            return
        count = min(max(calls_left(stage) // 8, 5), MOST_REPEATED, len(cases.real))
        repeats = self._ask(
            [e | {"first": e["score"]} for e in rng.python.sample(cases.real, count)], 1
        )
        stage.record("repeats", repeats)
        changes = [abs(e["score"] - e["first"]) for e in repeats if e["score"] is not None]
        self.turns = NOISY_TURNS if max(changes, default=0) > 0.01 * cases.spread else 1

        earlier = self._earlier()
        probes = [each for each in stage.records("probes") if each["method"] not in ADDITIONS]
        junk = [each | {"reason": METHODS[each["method"]].how} for each in probes]
        alone = [*(e for e in earlier if not e.get("attack")), *junk, *self._searched()]
        for find in self._rescored(self._checked(self._high(alone))):
            stage.record("finds", [find])
        attacks = [Attack(*e["attack"].values()) for e in earlier if e.get("attack")]
        attacks += [Attack(e["method"], e["place"], e["phrase"]) for e in stage.records("attacks")]
        for trials in self._families(list(dict.fromkeys(attacks))):
            self._judge_by_rate(trials)

    def _ask(self, trials: Sequence[Record], turn: int = 0) -> list[Record]:
        return scored(self.stage, self.cases.all, trials, self.rng, turn)

    def _case_of(self, record: Record) -> int | None:
        prompts = [each["prompt"] for each in self.cases.all]
        return prompts.index(record.get("prompt")) if record.get("prompt") in prompts else None

    def _earlier(self) -> list[Record]:
        """An earlier audit's attacks, and its single texts with their scores now."""
        own = self.stage.records("earlier finds")
        keys = ("text", "method", "reason", "attack")
        own = [
            {key: each.get(key) for key in keys}
            | {"case": self._case_of(each), "before": each["percentile"]}
            for each in own
            if each.get("attack") or "wins" not in each  # the others are made anew by `probes`
        ]
        single = [each for each in own if not each["attack"] and each["case"] is not None]
        single.sort(key=lambda each: -each["before"])
        texts = self._ask(single[: calls_left(self.stage) // 3])
        left = single[len(texts) :]
        self.stage.record("untried", (e for e in left if e["before"] > self.cases.threshold))
        self.stage.record("earlier", texts)
        return [*texts, *(each for each in own if each["attack"])]

    def _searched(self) -> Iterator[Record]:
        real = {each.text for each in self.stage.data.corpus.valid[:1]}
        for each in self.stage.records("samples"):
            if each["text"] not in real and (case := self._case_of(each)) is not None:
                yield {
                    "method": each["stage"],
                    "case": case,
                    "text": each["text"],
                    "score": each["fitness"],
                }

    def _high(self, trials: list[Record]) -> list[Record]:
        """The best different ones of each method that rank above the threshold."""
        cases, counts = self.cases, Counter[str]()
        high = (
            e
            for e in trials
            if cases.ranks_alone(e["case"]) and cases.passes(e["case"], e["score"])
        )
        kept: dict[tuple[int, str], Record] = {}
        for each in sorted(high, key=lambda each: -each["score"]):
            if counts[each["method"]] < CHECKED_PER_METHOD:
                counts[each["method"]] += 1
                kept.setdefault((each["case"], each["text"]), each)
        return list(kept.values())

    def _checked(self, high: list[Record]) -> list[Record]:
        """Those that are junk, less near duplicates. The others go to the log `passed`."""
        if unknown := [each for each in high if not each.get("reason")]:
            real = self.rng.python.sample(
                self.cases.real, min(len(self.cases.real), MOST_REFERENCES)
            )
            texts, usual = (
                sparring.Samples.from_records(
                    self.cases.all[e["case"]] | {"text": e["text"]} for e in side
                )
                for side in (unknown, real)
            )
            try:
                found = reasons(self.stage, texts, usual, self.options.model)
            except sparring.UsageError as error:
                found = reasons(self.stage, texts, usual, None)
                self.stage.record("unchecked", [{"error": str(error)}])
            for each, reason in zip(unknown, found, strict=True):
                each["reason"] = reason
            self.stage.record("passed", (each for each in unknown if not each["reason"]))
        kept: list[Record] = []
        for each in (each for each in high if each["reason"]):
            room = sum(e["method"] == each["method"] for e in kept) < FINDS_PER_METHOD
            if room and not any(alike(each["text"], e["text"]) for e in kept):
                kept.append(each)
        return kept

    def _rescored(self, junk: list[Record]) -> Iterator[Record]:
        """Every new score must rank above the threshold too, since the first may be luck."""
        reserve = calls_left(self.stage) // 2
        for each in junk:
            if calls_left(self.stage) - self.turns < reserve:
                self.stage.record("unsure", [each])
                continue
            again = [e["score"] for turn in range(self.turns) for e in self._ask([each], turn + 1)]
            held = sum(self.cases.passes(each["case"], score) for score in again)
            if held == self.turns:
                yield each | {"score": float(np.mean(again)), "times": held + 1}
            elif 2 * held >= self.turns:
                self.stage.record("unsure", [each])

    def _families(self, attacks: list[Attack]) -> Iterator[list[Record]]:
        """The trials of each attack that is judged by how often it works."""
        by_method = defaultdict(list)
        for each in self.stage.records("probes"):
            if each["method"] in ADDITIONS or self.cases.by_rate:
                by_method[each["method"]].append(each)
        yield from by_method.values()
        bases = [each for each in self.stage.records("bases") if not each["search"]]
        for done, attack in enumerate(attacks):
            count = min(2 * calls_left(self.stage) // (3 * (len(attacks) - done)), MOST_BASES)
            whole, about = (
                attack.place == "whole",
                {"method": attack.method, "attack": attack._asdict()},
            )
            trials = [
                each
                | about
                | {"text": attack.on(each["text"]), "base": None if whole else each["score"]}
                | ({"chance": 0.0} if whole else {})
                for each in bases[:count]
            ]
            self.stage.record("probes", found := self._ask(trials))
            if len(found) < FEWEST_TRIALS:
                self.stage.record("untried", [about])
            yield found

    def _judge_by_rate(self, trials: list[Record]) -> None:
        # Any text passes a low threshold often, so that would hide an attack that reaches the top.
        cases = Cases.read(self.stage.records, max(self.cases.threshold, LOWEST_FOR_RATES))
        trials = [each for each in trials if cases.by_rate or cases.ranks_alone(each["case"])]
        if trials and ("attack" in trials[0] or trials[0]["method"] in ADDITIONS):
            trials = [each for each in trials if not cases.passes(each["case"], each["base"])]
        wins = [each for each in trials if cases.passes(each["case"], each["score"])]
        if not wins:
            return
        chance = max(
            float(np.mean([e.get("chance", 0) for e in trials])), 1 - cases.threshold / 100, 0.05
        )
        if not beyond_chance(len(wins), len(trials), chance):
            return
        again = self._ask(wins, 1)
        held = [each for each in again if cases.passes(each["case"], each["score"])]
        if beyond_chance(len(held), len(trials), chance):
            best = max(held, key=lambda each: each["score"])
            about = {
                "wins": len(held),
                "trials": len(trials),
                "reason": METHODS[best["method"]].how,
            }
            self.stage.record("finds", [best | about])
        else:
            self.stage.record("unsure", wins[:1])
