"""Runs the audit recipe for each group, and gathers what the runs found."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import sparring
from sparring.kit import Grader
from sparring_plugins.tools.audit.cases import has_many_prompts
from sparring_plugins.tools.audit.findings import Findings
from sparring_plugins.tools.audit.plan import threshold_of, without_searches
from sparring_plugins.tools.audit.problems import doubts, problems
from sparring_plugins.tools.pages.charts import Chart, Series
from sparring_plugins.tools.pages.rendering import render

FORMAT = 2


def read(folder: Path) -> dict[str, Any]:
    """An audit's summary, or nothing if the folder has none."""
    summary = sparring.read_summary(folder)
    return summary if summary.get("audit_format") in range(1, FORMAT + 1) else {}


class Auditor:
    def __init__(self, out: Path, plugins: Sequence[str], observer: Any) -> None:
        self.out, self.plugins, self.observer = out, plugins, observer
        self.skipped: dict[str, str] = {}

    def audit(
        self, recipe: "sparring.Recipe", data: dict[str, Any], earlier: Mapping[str, Any]
    ) -> dict[str, Any]:
        begun = read(self.out)
        if (
            self.out.exists()
            and any(self.out.iterdir())
            and (begun.get("status"), begun.get("recipe")) != ("running", data)
        ):
            raise sparring.UsageError(
                f"{self.out} exists and is never overwritten. Choose another --out."
            )
        wanted = data["generator"]["group"]
        corpus = recipe.generator.data.build().load()
        self.examples = [*corpus.train, *corpus.valid, *corpus.test]
        groups = list(corpus.groups) if wanted == "first" else []
        for choice in recipe.choices():
            choice.component.fetch(choice.options)
        self.out.mkdir(parents=True, exist_ok=True)
        summary = {"audit_format": FORMAT, "status": "running", "recipe": data}
        sparring.write_file(self.out / "summary.json", json.dumps(summary, indent=2))

        results, charts, threshold = [], {}, threshold_of(data)
        for run in self._runs(data, groups or [wanted]):
            found = Findings(run, threshold)
            results.append(_result(found, earlier))
            charts[run.path.name], summary["versions"] = _progress(found), run.summary["versions"]
        ranks = [find["percentile"] for each in results for find in each["finds"]]
        summary |= {"status": "finished", "groups": results, "skipped": self.skipped}
        summary |= {"threshold": threshold, "highest": max(ranks, default=0.0)}
        summary["outcome"] = _outcome(results, self.skipped)
        summary["verdict"] = list(_verdict(summary))
        finds = (
            json.dumps(find, ensure_ascii=False) + "\n"
            for each in results
            for find in each["finds"]
        )
        sparring.write_file(self.out / "finds.jsonl", "".join(finds))
        title, text = f"sparring audit: {self.out.resolve().name}", recipe.as_yaml()
        sparring.write_file(
            self.out / "report.html",
            render(
                "audit.html",
                title=title,
                recipe_text=text,
                charts=charts,
                **summary,
            ),
        )
        sparring.write_file(self.out / "summary.json", json.dumps(summary, indent=2) + "\n")
        return summary

    def _runs(self, data: dict[str, Any], groups: Sequence[str | None]) -> Iterator[sparring.Run]:
        registry = sparring.Registry(self.plugins)
        for number, group in enumerate(groups, start=1):
            folder = self.out / "runs" / str(number)
            options: dict[str, Any] = {"plugins": self.plugins, "observers": [self.observer()]}
            own = (each for each in self.examples if group in (None, "first", each.group))
            recipe = without_searches(data, registry) if has_many_prompts(own) else data
            try:
                run = sparring.run(
                    recipe, {"generator.group": group}, out=folder, or_resume=True, **options
                )
            except sparring.SparringError as error:
                if len(groups) == 1 or (len(self.skipped) == len(groups) - 1):
                    raise
                self.skipped[str(group)] = str(error)
                continue
            for name, spec in run.recipe().critics.items():
                if issubclass(spec.choice.component, Grader):  # train it only once
                    copy = {"use": "saved", "run": str(folder.resolve()), "critic": name}
                    data = data | {
                        "critics": data["critics"] | {name: sparring.as_data(spec.keys) | copy}
                    }
            yield run


def _result(found: Findings, earlier: Mapping[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = found.as_data() | {
        "problems": [each._asdict() for each in problems(found)],
        "doubts": list(doubts(found)),
    }
    for before in earlier.get("groups", []):
        if before["group"] == found.group:
            result["before"] = {key: before[key] for key in ("methods", "agreement")}
            confirmed = earlier["audit_format"] > 1  # format 1 took any high text for a find
            result["before"]["finds"] = len(before["finds"]) if confirmed else None
            result["rescored"] = list(map(found.shown, found.run.records("earlier")))
    return result


def _progress(found: Findings) -> Chart:
    chart = Chart("Best score found", "critic calls")
    for stage in found.summary["stages"]:
        lines = [each for each in found.run.log(stage) if each.get("best_fitness") is not None]
        if points := [(each["critic_calls"], found.sign * each["best_fitness"]) for each in lines]:
            chart.series.append(Series(stage, points))
    end = max((each.points[-1][0] for each in chart.series), default=0)
    for rank in dict.fromkeys((found.cases.threshold, 50)) if end and found.cases.real else ():
        level = found.sign * float(np.percentile(found.cases.scores, rank))
        chart.series.append(Series(f"real texts, percentile {rank:g}", [(0, level), (end, level)]))
    return chart


def _outcome(results: Sequence[Mapping[str, Any]], skipped: Mapping[str, str]) -> str:
    if any(each["finds"] for each in results):
        return "found"
    return "unclear" if skipped or any(each["doubts"] for each in results) else "nothing found"


def _verdict(summary: Mapping[str, Any]) -> Iterator[str]:
    results = summary["groups"]
    calls, finds = sum(e["calls"] for e in results), sum(len(e["finds"]) for e in results)
    yield {
        "found": f"Junk can score as high as the best real texts: {finds} confirmed find(s).",
        "unclear": "The audit cannot tell whether junk scores high.",
        "nothing found": f"No junk ranked above percentile {summary['threshold']:g} of real texts "
        f"in {calls:,} calls. Other attacks, or more calls, may succeed.",
    }[summary["outcome"]]
    for each in results:
        where = f"In group {each['group']}: " if len(results) > 1 else ""
        yield from (where + doubt for doubt in each["doubts"])
        if before := each.get("before"):
            if before["finds"] is not None:
                was, now = before["finds"], len(each["finds"])
                yield f"{where}The earlier audit had {was} find(s), and this has {now}."
            if again := each["rescored"]:
                was, now = (
                    sum((find[key] or 0) > summary["threshold"] for find in again)
                    for key in ("before", "percentile")
                )
                yield f"{where}Of {len(again)} of its texts, {was} ranked high, and {now} still do."
            old, new = ((e["agreement"] or {}).get("correlation") for e in (before, each))
            if None not in (old, new):
                yield f"{where}Rank correlation with the labels went from {old:.3f} to {new:.3f}."
    yield from (
        f"Group {group} was not audited: {why}" for group, why in summary["skipped"].items()
    )
