"""Lays out small charts, which a template draws as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#882255")
LEFT, RIGHT, TOP, BOTTOM = 54, 348, 28, 200
MOST_POINTS = 300


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]
    line: bool = True
    dots: bool = False
    notes: Sequence[str] = ()
    """A label to put beside each point."""


@dataclass(frozen=True)
class Chart:
    title: str
    x: str
    series: list[Series] = field(default_factory=list)

    def layout(self) -> dict[str, Any]:
        """Everything in the coordinates of the picture."""
        points = [point for each in self.series for point in each.points]
        across, up = (
            _Scale((x for x, _ in points), LEFT, RIGHT),
            _Scale((y for _, y in points), BOTTOM, TOP),
        )
        drawn = []
        for number, each in enumerate(self.series):
            stride = math.ceil(len(each.points) / MOST_POINTS) if each.line else 1
            placed = [
                (across(x), up(y))
                for x, y in [*each.points[: -1 : max(stride, 1)], *each.points[-1:]]
            ]
            drawn.append(vars(each) | {"points": placed, "colour": COLOURS[number % len(COLOURS)]})
        legend = drawn if len(drawn) > 1 else []
        return {"x": across.ticks(), "y": up.ticks(), "series": drawn, "legend": legend}


class _Scale:
    def __init__(self, values: Iterable[float], start: int, end: int) -> None:
        listed = list(values) or [0.0]
        margin = (max(listed) - min(listed)) * 0.05
        if margin <= 1e-9 * abs(listed[0]):
            margin = abs(listed[0]) * 0.1 or 1.0
        self.low, self.high = min(listed) - margin, max(listed) + margin
        self.start, self.end = start, end

    def __call__(self, value: float) -> float:
        return round(
            self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1
        )

    def ticks(self) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self(n * step), f"{n * step:,.7g}") for n in multiples]
