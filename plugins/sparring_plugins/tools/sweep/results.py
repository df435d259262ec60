"""A sweep's table, with means and intervals over seeds."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import sparring
from sparring_plugins.tools.pages.rendering import render
from sparring_plugins.tools.report.runs import trade_offs
from sparring_plugins.tools.sweep.comparisons import GAIN, Cell, comparisons
from sparring_plugins.tools.sweep.grid import Point
from sparring_plugins.tools.sweep.runner import summary_of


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
                    cell = Cell(
                        point.settings,
                        point.control,
                        name,
                        point.recipe.as_data(),
                        summary["data"]["vocabulary"],
                    )
                    cell = self.cells.setdefault(key, cell)
                    cell.curves[point.seed] = stages.get(summary["baseline"], {}).get(
                        "temperatures"
                    )
                    cell.results[point.seed] = result | {
                        "metrics": result["metrics"] | _gain(summary, name)
                    }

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
        return list(comparisons(list(self.cells.values())))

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


def _gain(summary: Mapping[str, Any], stage: str) -> dict[str, float]:
    for finding in summary.get("findings", []):
        if (finding["stage"], finding["against"]) == (stage, "temperature") and finding[
            "gain"
        ] is not None:
            return {GAIN: finding["gain"]}
    return {}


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
