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
from sparring.scoring.cache import ScoreCache, keys_of
from sparring.scoring.judge import StageJudge, records_of
from sparring.training.models import Models

MEASURED = (
    "searched",
    "texts",
    "set_size",
    "metrics",
    "errors",
    "temperatures",
    "unseen",
    "goals",
    "real",
)
"""The keys of a stage's summary that come from measuring it."""
LEAST_REAL_TEXTS = 30
USUAL_TEMPERATURES = [0.6, 0.7, 0.8, 0.9, 1.0, 1.1]


class Evaluator:
    """Gives the recipe's metrics, and the critics' view, of a population or of fresh samples."""

    def __init__(self, recipe: Recipe, models: Models) -> None:
        self.models = models
        self.options = recipe.settings.evaluation
        self.baseline, self.set_size = recipe.baseline, recipe.set_size
        self.first = recipe.stages[0].name
        self.rewarded = ScoreCache()
        """The texts that strategies have had scored. A generator may have learned them by heart."""
        self.metrics: Sequence[Metric] = [choice.build() for choice in recipe.metrics]

    def glance(
        self, population: Samples | None, judge: StageJudge | None, rng: Stream
    ) -> dict[str, float]:
        """Figures during a stage. These never touch the test texts."""
        with seeded_globals(rng, self.models.device):
            evidence = self._evidence(population, 1.0, rng)
            figures = self._measure(evidence, test=False, searched=population is not None)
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
            measured = self._measure(evidence, test=True, searched=population is not None)
            figures = measured | self._opinions(card, judge, rng, last=True)
            result: dict[str, Any] = {
                "searched": population is not None,
                "texts": len(evidence.samples),
                "set_size": self.set_size,
                "goals": judge.goals(),
                "metrics": _plain(figures),
                "errors": _errors(figures),
            }
            self.rewarded.update(judge.scored())
            self.rewarded.trim()
            if population is None:
                result["unseen"] = self._of_unseen_texts(evidence.samples, card)
            if stage == self.first and (real := self._of_real_texts(evidence)):
                result["real"] = {"metrics": _plain(real), "errors": _errors(real)}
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
        samples = (
            population
            or generator.sample_for_measuring(
                self.options.samples, rng.fork("samples"), temperature=temperature
            ).whole_sentences()
        )
        return Evidence(samples, generator, self.models.data, "valid", temperature, rng)

    def _measure(
        self, evidence: Evidence, *, test: bool, searched: bool = False
    ) -> dict[str, float]:
        metrics = [each for each in self.metrics if not (searched and each.of_generator)]
        return measured_by(metrics, evidence, self.set_size, test=test)

    def _of_real_texts(self, evidence: Evidence) -> dict[str, float]:
        """The ceiling: test texts, measured as samples are. Nothing learns from these figures."""
        real = evidence.data.rewritten("test").draw(
            self.options.samples, evidence.rng.fork("real").numpy
        )
        if len(real) < LEAST_REAL_TEXTS or not evidence.data.corpus.has_texts:
            return {}
        return self._measure(replace(evidence, samples=real), test=False, searched=True)

    def _of_unseen_texts(self, samples: Samples, card: Scorecard) -> dict[str, Any]:
        """Each critic's mean for the different texts that no strategy has had scored."""
        rows, found = list(self.rewarded.missing(keys_of(samples)).values()), {}
        for name, scores in card.scores.items():
            values = scores.sign * scores.values[rows]
            if len(values := values[np.isfinite(values)]) > 1:
                mean = Estimate.mean_of(values)
                found[name] = {"texts": len(values), "mean": float(mean), "error": mean.error}
        return found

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
            splits = {"valid": "accuracy"} | (
                {"train": "train_accuracy"} if judge.scorers[name].learns else {}
            )
            for done, (split, figure) in enumerate(splits.items()):
                real = self.models.real(name).rewritten(split)
                real = real.draw(self.options.samples, rng.fork(name).numpy)
                logits = judge.measure(name, real, "measuring", last=last, parts=len(splits) - done)
                if len(generated) and len(logits := logits[np.isfinite(logits)]):
                    right = (logits > 0).mean() + (generated <= 0).mean()
                    figures[f"{figure}/{name}"] = float(right / 2)
        return figures


def measured_by(
    metrics: Sequence[Metric], evidence: Evidence, set_size: int, *, test: bool
) -> dict[str, float]:
    """Every metric's finite figures, and the share of texts that are `empty` if any is."""
    empty = sum(not text.strip() for text in evidence.samples.texts)
    figures: dict[str, float] = {"empty": empty / len(evidence.samples)} if empty else {}
    for metric in metrics:
        splits, culprit = {"valid": ""}, type(metric).__name__
        if test and metric.uses_held_out and len(evidence.data.encoded("test")):
            splits["test"] = "test/"
        for split, prefix in splits.items():
            own = replace(evidence, split=split, rng=evidence.rng.fork(culprit))
            found = (
                _by_sets(metric, own, set_size) if metric.depends_on_count else metric.measure(own)
            )
            if not isinstance(found, Mapping):
                raise RunError(f"The metric {culprit} must return a mapping from names to numbers.")
            if not prefix and (taken := found.keys() & {*figures, "fitness", "stage", "step"}):
                raise RunError(f"The metric {culprit} gives {min(taken)!r}, a name that is taken.")
            figures |= {prefix + name: value for name, value in found.items()}
    return {name: value for name, value in figures.items() if math.isfinite(value)}


def _by_sets(metric: Metric, evidence: Evidence, size: int) -> Mapping[str, float]:
    """The mean over sets of `size` texts. Far fewer texts than that give no figure."""
    count = len(evidence.samples)
    if count <= size:
        return metric.measure(evidence) if count >= 0.8 * size else {}
    sets = evidence.rng.numpy.permutation(count)[: count // size * size].reshape(-1, size)
    found = [
        metric.measure(replace(evidence, samples=evidence.samples.take(rows))) for rows in sets
    ]
    means: dict[str, float] = {}
    for name in dict.fromkeys(name for each in found for name in each):
        values = [each[name] for each in found if name in each]
        error = math.hypot(*(getattr(each, "error", math.inf) for each in values)) / len(values)
        means[name] = Estimate(float(np.mean(values)), error)
    return means


def _plain(figures: Mapping[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in figures.items()}


def _errors(figures: Mapping[str, float]) -> dict[str, float]:
    estimates = {name: each for name, each in figures.items() if isinstance(each, Estimate)}
    return {name: each.error for name, each in estimates.items() if math.isfinite(each.error)}
