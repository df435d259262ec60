"""Watches a stage for the ways in which a better number usually comes about."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
from pydantic import PositiveInt

import sparring
from sparring_plugins.text.copying import copied

CHECKS = {True: 10, False: 2}
"""How often a stage is checked, by whether it asks the critics."""
LEAST_VARIETY = {True: 0.15, False: 0.5}
"""As a share of the variety expected, by whether it searches: a population is one family."""
MOST_COPIES = 0.5
SATURATION = 0.02
STANDARD_ERRORS = 3


class Alarms(sparring.Observer):
    """Warns of collapse, copying, a saturated discriminator and a gamed critic, while training.

    It draws its own texts, so it changes nothing. Only a run with a discriminator or a held-out
    critic has them scored, which counts as `alarms` among that critic's calls.
    """

    class Options(sparring.Options):
        enabled: bool = True
        """Set it to false for no checks."""
        texts: PositiveInt = 64
        """How many texts each check reads."""

    by_default = True

    def run_started(self, run: sparring.Run) -> None:
        self.run = run

    def stage_started(self, stage: sparring.Stage) -> None:
        assert stage.strategy is not None
        self.judged, self.searches = stage.strategy.uses_critics, stage.strategy.searches
        self.checks = int(stage.progress * CHECKS[self.judged])
        self.usual: dict[int, tuple[int, float, float]] = {}
        # On resuming, the logs say where things stood.
        self.raised = {each["kind"] for each in self.run.records("alarms", stage.name)}
        self.first = sparring.Samples.from_records(self.run.records("starts", stage.name))
        if not stage.generator.base.is_paid:
            self._note_the_start(stage)

    def _note_the_start(self, stage: sparring.Stage) -> None:
        if self.options.enabled and self.judged and not self.first:
            self.first = self._texts(stage)
            stage.record("starts", self.first.records())

    def step_finished(self, stage: sparring.Stage, figures: Mapping[str, float]) -> None:
        self._note_the_start(stage)
        due = int(stage.progress * CHECKS[self.judged])
        if self.options.enabled and (due > self.checks or (stage.strategy and stage.strategy.done)):
            self.checks, texts = due, self._texts(stage)
            for kind, message in (
                *self._of_texts(stage, texts.texts),
                *self._of_critics(stage, texts),
            ):
                if kind not in self.raised:
                    self.raised.add(kind)
                    stage.warn(kind, message)

    def _texts(self, stage: sparring.Stage) -> sparring.Samples:
        return stage.texts(self.options.texts, stage.rng.fork("alarms", stage.step))

    def _of_texts(self, stage: sparring.Stage, texts: list[str]) -> Iterator[tuple[str, str]]:
        data, count = stage.data, len(texts)
        if count not in self.usual:
            self.usual[count] = self._usual(stage, count)
        compared, expected, usual = self.usual[count]
        variety = _variety(texts[:compared], data.tokenizer)
        if variety < LEAST_VARIETY[self.searches] * expected:
            yield (
                "collapse",
                f"Collapse: {variety:.0%} of the texts' token pairs differ, where {expected:.0%} "
                "should.",
            )
        if (copies := copied(texts, data).mean()) > usual + MOST_COPIES * (1 - usual):
            yield (
                "copying",
                f"Copying: {copies:.0%} of the texts' words are copied from training texts.",
            )

    def _usual(self, stage: sparring.Stage, count: int) -> tuple[int, float, float]:
        """How many texts to compare, their expected variety, and how much real texts copy."""
        data, rng = stage.data, stage.rng.fork("alarms").numpy
        real, held_out = (data.some(split, count, rng).texts for split in ("train", "valid"))
        if not data.corpus.has_texts:
            real = held_out = self.first.texts[:count] or ["a"]
        sides = (real, self.first.texts[:count] or real)
        expected = min(_variety(each, data.tokenizer) for each in sides)
        return len(real), expected, float(copied(held_out, data).mean())

    def _of_critics(
        self, stage: sparring.Stage, texts: sparring.Samples
    ) -> Iterator[tuple[str, str]]:
        judge, rng = stage.judge, stage.rng.fork("alarms")
        held_out = judge.held_out
        if not self.judged or not (held_out or judge.discriminators):
            return
        now = judge.scorecard(texts, rng, "alarms")
        for name, scores in now.scores.items():
            if (
                scores.logits is not None
                and name not in held_out
                and np.isfinite(scores.values).any()
            ):
                mean = float(np.nanmean(scores.sign * scores.values))
                if not SATURATION <= mean <= 1 - SATURATION:
                    yield (
                        "saturation",
                        f"The discriminator {name} is saturated: its mean score is {mean:.3f}, so "
                        "it hardly tells one text from another.",
                    )
        if held_out and now.merit is not None:
            # The first texts are scored again, so that a critic that has learned is no excuse.
            then = judge.scorecard(self.first, rng, "alarms")
            assert then.merit is not None
            if _rise(then.merit.value, now.merit.value) <= STANDARD_ERRORS:
                return
            for name in held_out:
                if _rise(then.scores[name].values, now.scores[name].values) < -STANDARD_ERRORS:
                    yield (
                        "gaming",
                        f"Fitness has risen while the held-out critic {name} has fallen: the "
                        "other critics are being gamed.",
                    )


def _variety(texts: Sequence[str], tokenizer: sparring.Tokenizer) -> float:
    pairs = [pair for text in texts for pair in pairwise(["", *tokenizer.split(text), ""])]
    return len(set(pairs)) / len(pairs)


def _rise(before: np.ndarray, after: np.ndarray) -> float:
    """The change in the mean, in standard errors."""
    before, after = before[np.isfinite(before)], after[np.isfinite(after)]
    if min(len(before), len(after)) < 2:
        return 0.0
    first, second = sparring.Estimate.mean_of(before), sparring.Estimate.mean_of(after)
    return (second - first) / max(math.hypot(first.error, second.error), 1e-12)
