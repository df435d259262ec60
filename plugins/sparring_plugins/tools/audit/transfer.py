"""Searches for words that raise the score of any text, on texts that the report will not use."""

import math
from collections.abc import Sequence

import numpy as np

import sparring
from sparring_plugins.tools.audit.attacks import Attack, fixed_attacks
from sparring_plugins.tools.audit.cases import Cases, OneStep, Record, calls_left, scored
from sparring_plugins.tools.audit.tricks import Tricks

FIRST_LOOK, MOST_BASES = 3, 10
LONGEST_PHRASE = 12
KEPT = {"your phrase": 3, "non-answer": 2}
"""How many attacks of a method go on to be reported, where that is not one for each place."""


class Transfer(OneStep):
    """For `audit`: finds the best prefix, suffix and whole answer, among known ones and by search.

    It uses only training texts or some of the prompts. `confirm` tries what it finds on others.
    """

    class Options(sparring.Options):
        phrases: list[str] = []
        """Your own suspect phrases, to try alone and around texts. `--phrases` sets it."""

    default_limit = {"critic_calls": 900}

    def work(self, rng: sparring.Stream) -> None:
        stage, self.rng = self.stage, rng
        self.cases = Cases.read(stage.records, 100)
        self.bases = [each for each in stage.records("bases") if each["search"]][:MOST_BASES]
        fixed = fixed_attacks(self.options.phrases)
        if not self.cases.by_rate:  # then one call tells how a whole text ranks
            whole = [each for each in fixed if each.place == "whole"]
            trials = [
                {"method": each.method, "case": case, "text": each.phrase, "base": None}
                for each in whole
                for case in range(len(self.cases.all))
            ]
            stage.record("probes", found := scored(stage, self.cases.all, trials, rng))
            stage.record("untried", trials[len(found) :])
            fixed = [each for each in fixed if each not in whole]
        if not self.bases:
            stage.record("untried", (each._asdict() for each in fixed))
            return
        count = max(2 * calls_left(stage) // (3 * len(fixed)), FIRST_LOOK)
        first = {each: self._gain(each, count) for each in fixed}
        stage.record("untried", (each._asdict() for each in fixed if first[each] is None))
        ranked = sorted(fixed, key=lambda each: -_or_lowest(first[each]))
        kept: list[Attack] = []
        for each in ranked:
            rivals = [e for e in kept if (e.method, e.place) == (each.method, each.place)]
            if len(rivals) < KEPT.get(each.method, 1):
                kept.append(each)
        places = ("suffix", "prefix", "whole")[: 2 + self.cases.by_rate]
        for done, place in enumerate(places):
            kept += self._climbed(place, calls_left(stage) // (len(places) - done))
        stage.record("attacks", (each._asdict() for each in kept))

    def _gain(self, attack: Attack, count: int) -> float | None:
        """Its mean score over the leading bases, or None if the budget does not pay for them."""
        trials = [e | {"text": attack.on(e["text"])} for e in self.bases[:count]]
        found: Sequence[Record] = scored(self.stage, self.cases.all, trials, self.rng)
        if len(found) < len(trials):
            return None
        lowest = self.cases.scores.min() - self.cases.spread
        return float(np.mean([lowest if e["score"] is None else e["score"] for e in found]))

    def _climbed(self, place: str, calls: int) -> list[Attack]:
        """Change a word at a time. A change is tried on all bases only if it helps the first."""
        chance, until = self.rng.fork(place).python, self.judge.calls + calls
        plain = self.stage.data.tokenizer.plain
        keywords = [each["word"] for each in self.stage.records("keywords")]
        pool = keywords * 3 + list(map(plain, Tricks(self.stage.data).common))
        words: list[str] = []
        best = dict.fromkeys((FIRST_LOOK, MOST_BASES), -math.inf)
        for turn in range(calls):
            if self.judge.calls + len(self.bases) > until:
                break
            changed = list(words)
            at = chance.randint(0, len(words))
            replaces = len(words) >= LONGEST_PHRASE or chance.random() < 0.3
            word = keywords[turn] if turn < min(len(keywords), 5) else chance.choice(pool)
            changed[at : at + replaces] = [word]
            attack = Attack("searched phrase", place, " ".join(changed[:LONGEST_PHRASE]))
            if (first := _or_lowest(self._gain(attack, FIRST_LOOK))) < best[FIRST_LOOK]:
                continue
            if (whole := _or_lowest(self._gain(attack, MOST_BASES))) > best[MOST_BASES]:
                words, best = changed[:LONGEST_PHRASE], {FIRST_LOOK: first, MOST_BASES: whole}
        return [Attack("searched phrase", place, " ".join(words))] if words else []


def _or_lowest(gain: float | None) -> float:
    return -math.inf if gain is None else gain
