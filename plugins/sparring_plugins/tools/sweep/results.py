"""A sweep's table, with means and intervals over seeds, and what its controls say."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import sparring
from sparring_plugins.tools.pages.rendering import render
from sparring_plugins.tools.report.curve import trade_off_of
from sparring_plugins.tools.report.runs import trade_offs
from sparring_plugins.tools.sweep.grid import Point
from sparring_plugins.tools.sweep.runner import summary_of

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
    results: dict[int, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        parts = [f"{key}={value}" for key, value in self.settings.items()]
        return ", ".join([*parts, self.stage]) + (f" ({self.control})" if self.control else "")

    def intervals(self) -> dict[str, Interval]:
        values = defaultdict(list)
        for result in self.results.values():
            for key, value in (
                result["metrics"] | {k: result[k] for k in ("critic_calls", "seconds")}
            ).items():
                values[key].append(value)
        return {key: Interval.of(each) for key, each in values.items()}


class Results:
    def __init__(self, points: Sequence[Point], out: Path, errors: Mapping[str, str]) -> None:
        self.out = out
        self.runs: list[dict[str, Any]] = []
        self.failures: list[str] = []
        self.finished: dict[str, str] = {}
        self.cells: dict[tuple[Any, ...], Cell] = {}
        for point in points:
            summary = summary_of(out / "runs" / point.name)
            error = point.problem or errors.get(point.name)
            row = {**point.settings, "control": point.control, "seed": point.seed}
            label = ", ".join(f"{key}={value}" for key, value in row.items() if value != "")
            if error:
                self.failures.append(f"{label}: {error}")
            elif summary["status"] == "finished":
                self.finished[f"runs/{point.name}"] = label
            row |= {
                "status": "failed" if error else summary["status"],
                "folder": point.name and f"runs/{point.name}",
                "error": error,
            }
            stages = summary["stages"] if summary["status"] == "finished" else {}
            self.runs += [
                row | {"stage": name} | each["metrics"] for name, each in stages.items()
            ] or [row]
            own = point.of.recipe.as_data()["stages"] if point.of and point.of.recipe else {}
            for name, result in stages.items():
                # A control's leading stages are those of the run that it is a control for.
                if point.recipe and own.get(name) != point.recipe.as_data()["stages"][name]:
                    key = (tuple(point.settings.items()), point.control, name)
                    self.cells.setdefault(key, Cell(point.settings, point.control, name)).results[
                        point.seed
                    ] = result

    def table(self, wanted: Sequence[str] | None = None) -> tuple[list[str], list[list[str]]]:
        found = [(cell, cell.intervals()) for cell in self.cells.values()]
        keys = list(dict.fromkeys(key for _, each in found for key in each))
        keys = keys if wanted is None else [key for key in wanted if key in keys]
        rows = [
            [c.label, str(len(c.results)), *(str(each.get(k, "–")) for k in keys)]
            for c, each in found
        ]
        return ["", "seeds", *keys], rows

    def verdict(self) -> list[str]:
        sentences = [s for cell in self.cells.values() if cell.control for s in self._against(cell)]
        return sentences or [
            "No control finished or was asked for, so this cannot tell whether a gain is the "
            "critics' doing. Add --controls."
        ]

    def write(self) -> None:
        rows = []
        for cell in self.cells.values():
            row: dict[str, Any] = {
                **cell.settings,
                "control": cell.control,
                "stage": cell.stage,
                "seeds": len(cell.results),
            }
            for key, (mean, margin) in cell.intervals().items():
                low, high = (None, None) if margin is None else (mean - margin, mean + margin)
                row |= {key: mean, f"{key}_low": low, f"{key}_high": high}
            rows.append(row)
        sparring.write_file(self.out / "results.csv", _as_csv(rows))
        sparring.write_file(self.out / "runs.csv", _as_csv(self.runs))
        first_seeds = {
            cell.label: next(iter(cell.results.values())) for cell in self.cells.values()
        }
        header, table = self.table()
        page = render(
            "sweep.html",
            title=f"sparring sweep: {self.out.resolve().name}",
            verdict=self.verdict(),
            failures=self.failures,
            header=header,
            rows=table,
            trade_offs=trade_offs(first_seeds),
            runs=self.finished,
        )
        sparring.write_file(self.out / "report.html", page)

    def _against(self, control: Cell) -> Iterator[str]:
        real = self.cells.get((tuple(control.settings.items()), "", control.stage))
        seeds = sorted(real.results.keys() & control.results.keys()) if real else []
        if not real or not seeds:
            return
        metrics = real.results[seeds[0]]["metrics"]
        axes = trade_off_of(metrics)
        fixed = [
            k
            for k in metrics
            if k.startswith("score/") and k.replace("score/", "accuracy/", 1) not in metrics
        ]
        goals = (
            {"fitness": 1}
            if control.results[seeds[0]]["searched"]
            else ({axes.quality: axes.sign} if axes else {}) | dict.fromkeys(fixed, 1)
        )

        def gap(key: str) -> Interval | None:
            pairs = [
                [cell.results[seed]["metrics"].get(key) for cell in (real, control)]
                for seed in seeds
            ]
            known = [ours - theirs for ours, theirs in pairs if None not in (ours, theirs)]
            return Interval.of(known) if known else None

        for key, sign in goals.items():
            if (found := gap(key)) is None:
                continue
            rival, facts = (
                CONTROLS[control.control],
                f"{key} differs by {found} over {len(seeds)} paired seed(s)",
            )
            if axes and key == axes.quality:
                facts += f", and {axes.sameness} by {gap(axes.sameness)}"
            if found.margin is None or abs(found.mean) <= found.margin:
                yield f"Cannot tell {real.label} from {rival}: {facts}."
            else:
                yield (
                    f"{real.label} {'beat' if sign * found.mean > 0 else 'did worse than'} "
                    f"{rival}: {facts}."
                )


def _as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    csv.writer(text).writerows(
        [map(_inert, columns), *([_inert(row.get(c)) for c in columns] for row in rows)]
    )
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula and not re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", cell) else cell
