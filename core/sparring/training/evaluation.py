"""Measures a stage. Nothing here changes a model, so measuring more never changes a run."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparring.data.samples import Samples
from sparring.errors import RunError
from sparring.interfaces.judge import Scorecard
from sparring.interfaces.metric import Estimate, Evidence, Metric
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.recipes.recipe import Recipe
from sparring.scoring.judge import StageJudge, records_of
from sparring.training.models import Models

MEASURED = ("searched", "texts", "metrics", "errors", "temperatures")
"""The keys of a stage's summary that come from measuring it."""
USUAL_TEMPERATURES = [0.6, 0.7, 0.8, 0.9, 1.0, 1.1]


class Evaluator:
    """Gives the recipe's metrics, and the critics' view, of a population or of fresh samples."""

    def __init__(self, recipe: Recipe, models: Models) -> None:
        self.models = models
        self.options = recipe.settings.evaluation
        self.baseline = recipe.baseline
        self.metrics: Sequence[Metric] = [choice.build() for choice in recipe.metrics]

    def glance(
        self, population: Samples | None, judge: StageJudge | None, rng: Stream
    ) -> dict[str, float]:
        """Figures during a stage. These never touch the test texts."""
        with seeded_globals(rng, self.models.device):
            evidence = self._evidence(population, 1.0, rng)
            figures = self._measure(evidence, test=False)
            if judge is not None:
                figures |= self._opinions(
                    judge.scorecard(evidence.samples, rng), judge, rng, last=False
                )
            return figures

    def conclude(
        self, stage: str, population: Samples | None, judge: StageJudge, rng: Stream
    ) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """A stage's entry in the summary, and its final texts with their scores."""
        with seeded_globals(rng, self.models.device):
            evidence = self._evidence(population, 1.0, rng)
            card = judge.scorecard(evidence.samples, rng, last=True)
            measured = self._measure(evidence, test=True)
            figures = measured | self._opinions(card, judge, rng, last=True)
            result: dict[str, Any] = {
                "searched": population is not None,
                "texts": len(evidence.samples),
                "metrics": _plain(figures),
                "errors": _errors(figures),
            }
            temperatures = self.options.temperatures
            if temperatures is None or population is not None:
                temperatures = USUAL_TEMPERATURES if stage == self.baseline else []
            for t in temperatures:
                point = (
                    measured if t == 1 else self._measure(self._evidence(None, t, rng), test=True)
                )
                entry = {"temperature": t, **_plain(point), "errors": _errors(point)}
                result.setdefault("temperatures", []).append(entry)
            records = records_of(evidence.samples, card)
            if population is not None and card.merit is not None:
                records = [records[row] for row in np.argsort(-card.merit.value, kind="stable")]
            return result, records

    def _evidence(self, population: Samples | None, temperature: float, rng: Stream) -> Evidence:
        generator = self.models.generator
        samples = population or generator.sample_for_measuring(
            self.options.samples, rng.fork("samples"), temperature=temperature
        )
        return Evidence(samples, generator, self.models.data, "valid", temperature, rng)

    def _measure(self, evidence: Evidence, *, test: bool) -> dict[str, float]:
        figures: dict[str, float] = {}
        for metric in self.metrics:
            splits = {"valid": ""}
            if test and metric.uses_held_out and len(evidence.data.encoded("test")):
                splits["test"] = "test/"
            for split, prefix in splits.items():
                rng = evidence.rng.fork(type(metric).__name__)
                found = metric.measure(replace(evidence, split=split, rng=rng))
                if not isinstance(found, Mapping):
                    raise RunError(
                        f"The metric {type(metric).__name__} must return a mapping from names to "
                        "numbers."
                    )
                if not prefix and (taken := found.keys() & {*figures, "fitness", "stage", "step"}):
                    raise RunError(
                        f"The metric {type(metric).__name__} gives {min(taken)!r}, a name that "
                        "is taken."
                    )
                figures |= {prefix + name: value for name, value in found.items()}
        return {name: value for name, value in figures.items() if math.isfinite(value)}

    def _opinions(
        self, card: Scorecard, judge: StageJudge, rng: Stream, *, last: bool
    ) -> dict[str, float]:
        """Mean fitness and scores, and each discriminator's accuracy, held out and in training."""
        columns = {f"score/{name}": each.sign * each.values for name, each in card.scores.items()}
        if card.merit is not None:
            columns = {"fitness": card.merit.value} | columns
        figures: dict[str, float] = {
            name: Estimate.mean_of(values[np.isfinite(values)])
            for name, values in columns.items()
            if np.isfinite(values).any()
        }
        for name, rows in (("unscorable", card.unscorable), ("outside_limits", card.outside)):
            if card.merit is not None and rows.any():
                asked = card.unscorable | card.outside | np.isfinite(card.merit.value)
                figures[name] = float(rows.sum() / asked.sum())
        for name, scores in card.scores.items():
            if scores.logits is None:
                continue
            generated = scores.sign * scores.logits[np.isfinite(scores.logits)]
            for split, figure in (("valid", "accuracy"), ("train", "train_accuracy")):
                real = self.models.real(name).rewritten(split)
                real = real.draw(self.options.samples, rng.fork(name).numpy)
                logits = judge.measure(name, real, "measuring", last=last)
                if len(generated) and len(logits := logits[np.isfinite(logits)]):
                    right = (logits > 0).mean() + (generated <= 0).mean()
                    figures[f"{figure}/{name}"] = float(right / 2)
        return figures


def _plain(figures: Mapping[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in figures.items()}


def _errors(figures: Mapping[str, float]) -> dict[str, float]:
    estimates = {name: each for name, each in figures.items() if isinstance(each, Estimate)}
    return {name: each.error for name, each in estimates.items() if math.isfinite(each.error)}
