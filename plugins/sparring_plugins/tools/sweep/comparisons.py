"""Compares a sweep's arms, seed by seed, with each other, their controls and temperature."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from sparring_plugins.tools.report.curve import trade_off_of

GAIN = "gain_over_temperature"
MOST_ARMS_IN_PAIRS = 4
"""With more, each is compared with the first alone."""
MOST_SETTINGS_NAMED = 8
CONTROLS = {
    "constant": "a constant reward",
    "shuffled": "shuffled rewards",
    "best_of_n": "best-of-N",
}


class Interval(NamedTuple):
    mean: float
    margin: float | None
    """Half the width of the 95% interval by Student's t. None for a single seed."""

    @classmethod
    def of(cls, values: Sequence[float]) -> "Interval":
        from scipy import stats

        if len(values) < 2:
            return cls(float(values[0]), None)
        error = np.std(values, ddof=1) / math.sqrt(len(values))
        return cls(float(np.mean(values)), float(stats.t.ppf(0.975, len(values) - 1) * error))

    def __str__(self) -> str:
        return f"{self.mean:.4g}" + ("" if self.margin is None else f" ± {self.margin:.2g}")


@dataclass
class Cell:
    """One stage of one setting, over its seeds."""

    settings: Mapping[str, str]
    control: str
    stage: str
    recipe: Mapping[str, Any]
    vocabulary: int
    curves: dict[int, Any] = field(default_factory=dict)
    """By seed, the temperature curve of the stage that training for the critics began from."""
    results: dict[int, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        parts = [f"{key}={value}" for key, value in self.settings.items()]
        notes = ", ".join([*parts, self.control] if self.control else parts)
        return f"{self.stage} ({notes})" if notes else self.stage

    def intervals(self) -> dict[str, Interval]:
        values = defaultdict(list)
        for result in self.results.values():
            for key, value in (
                result["metrics"] | {k: result[k] for k in ("critic_calls", "seconds")}
            ).items():
                values[key].append(value)
        return {key: Interval.of(each) for key, each in values.items()}


def comparisons(cells: Sequence[Cell]) -> Iterator[str]:
    arms = [cell for cell in cells if not cell.control]
    for stage in dict.fromkeys(cell.stage for cell in arms):
        same = [cell for cell in arms if cell.stage == stage]
        pairs = list(combinations(same, 2))
        for first, second in pairs if len(same) <= MOST_ARMS_IN_PAIRS else pairs[: len(same) - 1]:
            differences = list(_differences(_up_to_its_stage(second), _up_to_its_stage(first)))
            sentences = list(_between(second, first, first.label))
            if differences and (sentences or stage == list(first.recipe["stages"])[-1]):
                more = len(differences) - MOST_SETTINGS_NAMED
                named = "; ".join(differences[:MOST_SETTINGS_NAMED]) + (
                    f"; and {more} more" if more > 0 else ""
                )
                yield f"The settings of {second.label} and {first.label} differ in: {named}."
                yield from sentences or ["None of their figures both compares and differs."]
    for cell in arms:
        if found := cell.intervals().get(GAIN):
            facts = (
                f"its quality at equal variety differs by {found} over {len(cell.results)} seed(s)"
            )
            yield _sentence(cell.label, "lowering the temperature", found, 1, facts)
    controls = [cell for cell in cells if cell.control]
    for control in controls:
        for real in arms:
            if (real.settings, real.stage) == (control.settings, control.stage):
                yield from _between(real, control, CONTROLS[control.control])
    if not controls:
        yield (
            "No control finished or was asked for, so this cannot tell whether a gain is the "
            "critics' doing. Add --controls."
        )


def _between(ours: Cell, theirs: Cell, rival: str) -> Iterator[str]:
    if not (seeds := sorted(ours.results.keys() & theirs.results.keys())):
        return
    for key, sign in _goals(ours, theirs, seeds[0]).items():
        pairs = [
            [cell.results[seed]["metrics"].get(key) for cell in (ours, theirs)] for seed in seeds
        ]
        gaps = [first - second for first, second in pairs if None not in (first, second)]
        if gaps and (theirs.control or any(gaps)):
            found = Interval.of(gaps)
            yield _sentence(
                ours.label,
                rival,
                found,
                sign,
                f"{key} differs by {found} over {len(gaps)} paired seed(s)",
            )


def _goals(ours: Cell, theirs: Cell, seed: int) -> dict[str, int]:
    """The figures that can be compared between two cells, each with 1 if higher is better."""
    first, second = ours.results[seed], theirs.results[seed]
    metrics = {key: value for key, value in first["metrics"].items() if key in second["metrics"]}

    def alike(*keys: str) -> bool:
        return all(ours.recipe[key] == theirs.recipe[key] for key in keys)

    if first["searched"] and theirs.control:
        return {"fitness": 1}
    goals = {}
    if GAIN in metrics and (theirs.control or ours.curves[seed] == theirs.curves[seed]):
        goals[GAIN] = 1  # both start from one baseline, and so have one curve
    elif theirs.control and (axes := trade_off_of(metrics)):
        goals[axes.quality] = axes.sign
    if (
        not theirs.control
        and "nll" in metrics
        and alike("data", "tokenizer")
        and ours.vocabulary == theirs.vocabulary
    ):
        goals["nll"] = -1
    for critic, sign in first.get("goals", {}).items():
        fixed = (
            f"train_accuracy/{critic}" not in metrics
        )  # each discriminator has learned its own way
        same = ours.recipe["critics"][critic] == theirs.recipe["critics"].get(critic) and alike(
            "data"
        )
        if fixed and same and (theirs.control or second.get("goals", {}).get(critic) == sign):
            goals[f"score/{critic}"] = sign
    return goals


def _sentence(label: str, rival: str, found: Interval, sign: int, facts: str) -> str:
    if found.margin is None or abs(found.mean) <= found.margin:
        return f"No clear difference between the stage {label} and {rival}: {facts}."
    outcome = "beat" if sign * found.mean > 0 else "did worse than"
    return f"The stage {label} {outcome} {rival}: {facts}."


def _up_to_its_stage(cell: Cell) -> dict[str, Any]:
    names = list(cell.recipe["stages"])
    stages = {name: cell.recipe["stages"][name] for name in names[: names.index(cell.stage) + 1]}
    return {**cell.recipe, "stages": stages, "seed": None}


def _differences(ours: Any, theirs: Any, key: str = "") -> Iterator[str]:
    """An option that only one of two components has is no difference of its own."""
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        same_kind = ours.get("use") == theirs.get("use")
        for name in {**ours, **theirs}:
            if same_kind or (name in ours and name in theirs):
                yield from _differences(ours.get(name), theirs.get(name), f"{key}.{name}")
    elif ours != theirs:
        yield f"{key[1:]} ({ours!s:.40} against {theirs!s:.40})"
