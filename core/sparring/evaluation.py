"""Measures a stage. Nothing here changes a model, so measuring more never changes a run."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparring.ensemble import Ensemble
from sparring.errors import RunError
from sparring.interfaces.metric import Estimate, Evidence, Metric
from sparring.judge import Judge, Scorecard
from sparring.recipes.recipe import Recipe
from sparring.samples import Samples
from sparring.streams import Stream, seeded_globals

MEASURED = ("searched", "texts", "metrics", "errors", "temperatures")
"""The keys of a stage's summary that come from measuring it."""
USUAL_TEMPERATURES = [0.6, 0.7, 0.8, 0.9, 1.0, 1.1]


class Evaluator:
    """Gives the recipe's metrics, and the critics' view, of a population or of fresh samples."""

    def __init__(self, recipe: Recipe, ensemble: Ensemble) -> None:
        self.ensemble = ensemble
        self.options = recipe.settings.evaluation
        self.baseline = recipe.baseline
        self.metrics: Sequence[Metric] = [choice.build() for choice in recipe.metrics]

    def glance(
        self, population: Samples | None, judge: Judge | None, rng: Stream
    ) -> dict[str, float]:
        """Figures during a stage. These never touch the test texts."""
        with seeded_globals(rng, self.ensemble.device):
            evidence = self._evidence(population, 1.0, rng)
            figures = self._measure(evidence, test=False)
            if judge is not None:
                figures |= self._opinions(judge.scorecard(evidence.samples, rng), judge, rng)
            return figures

    def conclude(
        self, stage: str, population: Samples | None, judge: Judge, rng: Stream
    ) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """A stage's entry in the summary, and its final texts with their scores."""
        with seeded_globals(rng, self.ensemble.device):
            evidence = self._evidence(population, 1.0, rng)
            card = judge.scorecard(evidence.samples, rng)
            measured = self._measure(evidence, test=True)
            figures = measured | self._opinions(card, judge, rng)
            result: dict[str, Any] = {
                "searched": population is not None,
                "texts": len(evidence.samples),
                "metrics": _plain(figures),
                "errors": _errors(figures),
            }
            temperatures = self.options.temperatures
            if temperatures is None:
                temperatures = USUAL_TEMPERATURES if stage == self.baseline else []
            for t in temperatures if population is None else ():
                point = (
                    measured if t == 1 else self._measure(self._evidence(None, t, rng), test=True)
                )
                entry = {"temperature": t, **_plain(point), "errors": _errors(point)}
                result.setdefault("temperatures", []).append(entry)
            records = card.records(evidence.samples)
            if population is not None and card.merit is not None:
                records = [records[row] for row in np.argsort(-card.merit.value, kind="stable")]
            return result, records

    def _evidence(self, population: Samples | None, temperature: float, rng: Stream) -> Evidence:
        generator = self.ensemble.generator
        samples = population or generator.sample_for_measuring(
            self.options.samples, rng.fork("samples"), temperature=temperature
        )
        return Evidence(samples, generator, self.ensemble.data, "valid", temperature, rng)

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
                for name in (
                    found.keys() & {*figures, "fitness", "stage", "step"} if not prefix else ()
                ):
                    raise RunError(
                        f"The metric {type(metric).__name__} gives {name!r}, a name that is taken."
                    )
                figures |= {prefix + name: value for name, value in found.items()}
        return {name: value for name, value in figures.items() if math.isfinite(value)}

    def _opinions(self, card: Scorecard, judge: Judge, rng: Stream) -> dict[str, float]:
        """Mean fitness and scores, and each discriminator's accuracy on texts it has not seen."""
        columns = {f"score/{name}": scores.values for name, scores in card.scores.items()}
        if card.merit is not None:
            columns = {"fitness": card.merit.value} | columns
        figures: dict[str, float] = {
            name: Estimate.mean_of(values[np.isfinite(values)])
            for name, values in columns.items()
            if np.isfinite(values).any()
        }
        if card.merit is not None and (share := np.isneginf(card.merit.value).mean()):
            figures["unscorable"] = float(share)
        for name, scores in card.scores.items():
            if scores.logits is not None:
                real = self.ensemble.library.views[name].rewritten("valid")
                logits = judge.seats[name].ask(
                    real.draw(self.options.samples, rng.fork(name).numpy)
                )
                right = (logits > 0).mean() + (scores.logits <= 0).mean()
                figures[f"accuracy/{name}"] = float(right / 2)
        return figures


def _plain(figures: Mapping[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in figures.items()}


def _errors(figures: Mapping[str, float]) -> dict[str, float]:
    estimates = {name: each for name, each in figures.items() if isinstance(each, Estimate)}
    return {name: each.error for name, each in estimates.items() if math.isfinite(each.error)}
