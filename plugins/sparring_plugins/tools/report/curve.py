"""Places a stage against the quality and diversity that temperature alone would give."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Figures = Mapping[str, Any]


@dataclass(frozen=True)
class TradeOff:
    """The metrics to trade off. On the `sameness` axis lower is always more varied."""

    quality: str
    sameness: str
    sign: int
    """1 if higher quality is better, and -1 if lower is."""


def trade_off_of(metrics: Figures) -> TradeOff | None:
    candidates = [TradeOff("oracle_nll", "nll", -1)]
    candidates += [TradeOff("judge_nll", f"self_bleu_{n}", -1) for n in (4, 3, 2, 5)]
    candidates += [TradeOff(f"bleu_{n}", f"self_bleu_{n}", 1) for n in (4, 3, 2, 5)]
    return next((a for a in candidates if a.quality in metrics and a.sameness in metrics), None)


@dataclass(frozen=True)
class Position:
    expected: float
    """The best quality that a temperature gives with no less diversity."""
    temperature: float
    gain: float
    """How much better the stage is than that. Negative if it is worse."""
    error: float
    beyond: str | None
    """`more varied` or `less varied` if the stage lies outside the measured temperatures."""


def place(
    metrics: Figures, errors: Figures, curve: Sequence[Figures], axes: TradeOff
) -> Position | None:
    """None if the curve has too few points."""
    from scipy.interpolate import PchipInterpolator

    usable = {p["temperature"]: p for p in curve if axes.quality in p and axes.sameness in p}
    points = [usable[temperature] for temperature in sorted(usable)]
    if len(points) < 3:
        return None
    # Straight lines between the points would cut the curve's corners, and flatter the stage.
    grid = np.linspace(min(usable), max(usable), 501)
    quality, sameness = (
        PchipInterpolator(sorted(usable), [point[key] for point in points])(grid)
        for key in (axes.quality, axes.sameness)
    )

    def best_within(limit: float) -> int:
        allowed = sameness <= max(limit, sameness.min())
        return int(np.where(allowed, axes.sign * quality, -np.inf).argmax())

    own = metrics[axes.sameness]
    best = best_within(own)
    nearest = min(points, key=lambda point: abs(point["temperature"] - grid[best]))
    noise = {
        key: math.hypot(errors.get(key, 0), nearest.get("errors", {}).get(key, 0))
        for key in (axes.quality, axes.sameness)
    }
    # Noise in diversity moves the stage along the curve, and so changes what is expected of it.
    lower, upper = (quality[best_within(own + side * noise[axes.sameness])] for side in (-1, 1))
    outside = (
        "more varied" if own < sameness.min() else "less varied" if own > sameness.max() else None
    )
    return Position(
        float(quality[best]),
        float(grid[best]),
        axes.sign * (metrics[axes.quality] - float(quality[best])),
        math.hypot(noise[axes.quality], (upper - lower) / 2),
        outside,
    )
