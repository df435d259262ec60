"""The page for one run, or for several side by side."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sparring
from sparring_plugins.tools.pages.charts import Chart, Series
from sparring_plugins.tools.pages.rendering import render
from sparring_plugins.tools.report.curve import trade_off_of
from sparring_plugins.tools.report.meanings import key_figures
from sparring_plugins.tools.report.verdict import verdict_of

TEXTS_SHOWN = 5
NOT_CURVES = {
    "stage",
    "step",
    "epoch",
    "critic_calls",
    "texts",
    "first_fitness",
    "first_best_fitness",
}
SHARED_CHARTS = {"best_fitness": "fitness", "valid_loss": "loss"}


def best_of(records: Sequence[dict[str, Any]], searched: bool) -> list[dict[str, Any]]:
    """The fittest few. Where no critic steers, the first few."""
    fit = sorted((r for r in records if r["fitness"] is not None), key=lambda r: -r["fitness"])
    unjudged = [r for r in records if None not in r["scores"].values() and not searched]
    return (fit or unjudged)[:TEXTS_SHOWN]


def page(runs: Sequence[sparring.Run]) -> str:
    names = [run.path.resolve().name for run in runs]
    names = names if len(set(names)) == len(names) else [str(run.path) for run in runs]
    summaries = [run.summary for run in runs]
    prefixes = [f"{name}: " if len(runs) > 1 else "" for name in names]
    stages = {
        prefix + stage: result
        for prefix, summary in zip(prefixes, summaries, strict=True)
        for stage, result in summary["stages"].items()
    }
    figures: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for prefix, run in zip(prefixes, runs, strict=True):
        for key, row in run.table().items():
            figures[key] |= {prefix + stage: value for stage, value in row.items()}
    columns = list(dict.fromkeys([*stages, *(name for row in figures.values() for name in row)]))
    rows: list[list[Any]] = [[key, *map(row.get, columns)] for key, row in figures.items()]
    rows += [
        [key, *(stages.get(name, {}).get(key) for name in columns)]
        for key in ("texts", "set_size", "critic_calls", "seconds")
    ]
    return render(
        "runs.html",
        title=f"sparring: {', '.join(names)}",
        runs=[_about(*each) for each in zip(runs, names, summaries, strict=True)],
        curves=_curves(runs, prefixes, summaries),
        trade_offs=trade_offs(stages),
        header=["", *columns],
        rows=rows,
        meanings=key_figures(figures),
    )


def trade_offs(stages: Mapping[str, Mapping[str, Any]]) -> list[Chart]:
    """Each stage as a point, among any temperature curves."""
    charts: dict[str, Chart] = {}
    for name, stage in stages.items():
        # A population was chosen and not sampled, so it is no match for the curve.
        if not stage["searched"] and (axes := trade_off_of(stage["metrics"])):
            title = f"{axes.quality} ({'higher' if axes.sign > 0 else 'lower'} is better)"
            chart = charts.setdefault(title, Chart(title, axes.sameness))
            curve = [
                p for p in stage.get("temperatures", []) if axes.quality in p and axes.sameness in p
            ]
            if curve and not any(
                each.line
                for each in chart.series
                if each.name.rpartition(": ")[0] == name.rpartition(": ")[0]
            ):
                points = [(p[axes.sameness], p[axes.quality]) for p in curve]
                notes = [f"{p['temperature']:g}" for p in curve]
                chart.series.append(
                    Series(f"{name} by temperature", points, dots=True, notes=notes)
                )
            else:
                point = (stage["metrics"][axes.sameness], stage["metrics"][axes.quality])
                chart.series.append(Series(name, [point], line=False))
            if {axes.quality, axes.sameness} <= (
                real := stage.get("real", {}).get("metrics", {})
            ).keys() and not any(e.name == "real texts" for e in chart.series):
                chart.series.append(
                    Series("real texts", [(real[axes.sameness], real[axes.quality])], line=False)
                )
    return list(charts.values())


def _curves(
    runs: Sequence[sparring.Run], prefixes: Sequence[str], summaries: Sequence[Mapping[str, Any]]
) -> list[Chart]:
    charts: defaultdict[str, dict[str, Chart]] = defaultdict(dict)
    for run, prefix, summary in zip(runs, prefixes, summaries, strict=True):
        points: defaultdict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        for line in run.log():
            for key, value in line.items():
                if (
                    value is not None
                    and key.removeprefix("first_") in ("fitness", "best_fitness")
                    and key in NOT_CURVES
                ):
                    points[line["stage"], key.removeprefix("first_")].insert(0, (0, value))
                elif value is not None and key not in NOT_CURVES:
                    points[line["stage"], key].append((line["step"], value))
        for (stage, key), found in points.items():
            title = SHARED_CHARTS.get(key, re.sub(r"_\d+$", "", key))
            unit = "generation" if (stage, "best_fitness") in points else "step"
            charts[stage].setdefault(title, Chart(f"{stage}: {title}", unit)).series.append(
                Series(prefix + key, found)
            )
        for stage, result in summary["stages"].items():
            if (
                (control := result.get("control"))
                and control["fitness"] is not None
                and "fitness" in charts.get(stage, {})
            ):
                level = [(0, control["fitness"]), (result["steps"], control["fitness"])]
                charts[stage]["fitness"].series.append(
                    Series(f"{prefix}best-of-N's mean, at equal calls", level)
                )
    return [chart for each in charts.values() for chart in each.values()]


def _about(run: sparring.Run, name: str, summary: Mapping[str, Any]) -> dict[str, Any]:
    by_stage = defaultdict(list)
    for record in run.samples():
        by_stage[record["stage"]].append(record)
    facts = {
        "Data": summary["data"],
        "Versions": summary["versions"] | {"device": summary["device"]},
    }
    facts["Versions"] |= {each["package"]: each["version"] for each in summary["plugins"]}
    facts |= {f"Critic {critic}": about for critic, about in summary["critics"].items()}
    return {
        "name": name,
        "summary": summary,
        "unfinished": len(summary["stages"]) < len(run.recipe_data()["stages"]),
        "verdict": verdict_of(run),
        "texts": {
            stage: best_of(records, summary["stages"].get(stage, {}).get("searched"))
            for stage, records in by_stage.items()
        },
        "before_and_after": _before_and_after(by_stage, summary),
        "facts": {title: list(_flat(each)) for title, each in facts.items()},
        "recipe": (run.path / "recipe.yaml").read_text(encoding="utf-8"),
    }


def _before_and_after(
    by_stage: Mapping[str, list[dict[str, Any]]], summary: Mapping[str, Any]
) -> dict[str, list[dict[str, Any]]]:
    """Texts of the stage that the critics' work began from, and of the last of each sort."""
    stages = summary["stages"]
    last = {each["searched"]: name for name, each in stages.items()}.values()
    shown = {}
    for name in (
        name for name in stages if name in (summary["baseline"] or next(iter(stages)), *last)
    ):
        if stages[name]["searched"]:
            shown[f"The winners of {name}"] = best_of(by_stage[name], True)
        else:
            shown[f"Unpicked samples after {name}"] = by_stage[name][:TEXTS_SHOWN]
    return shown


def _flat(facts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in facts.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}, ")
        elif value not in (None, []):
            yield prefix + key, " ".join(value) if isinstance(value, list) else value
