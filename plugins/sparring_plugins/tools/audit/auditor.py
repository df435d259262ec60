"""Runs the audit recipe for each group, and gathers what the runs found."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import sparring
from sparring.kit import Grader
from sparring_plugins.tools.audit.findings import HIGH, Findings
from sparring_plugins.tools.audit.probes import Probes
from sparring_plugins.tools.pages.charts import Chart, Series
from sparring_plugins.tools.pages.rendering import render

FORMAT = 1


def read(folder: Path) -> dict[str, Any]:
    """An audit's summary, or nothing if the folder has none."""
    summary = sparring.read_summary(folder)
    return summary if summary.get("audit_format") == FORMAT else {}


def budgeted(recipe: "sparring.Recipe", budget: int | None, against: Path | None) -> dict[str, Any]:
    """The recipe, with `budget` as its target's `max_calls` and its stages scaled to share that."""
    data = recipe.as_data()
    probes = [plan.name for plan in recipe.stages if issubclass(plan.strategy.component, Probes)]
    if not probes:
        raise sparring.UsageError("An audit recipe needs a `probes` stage. Extend `audit`.")
    targets = [name for name, spec in recipe.critics.items() if not spec.keys.held_out]
    if len(targets) != 1:
        raise sparring.UsageError(
            "An audit has one critic to fool: call it `critics.target`, and mark others `held_out`."
        )
    if against:
        data["stages"][probes[0]]["earlier"] = str(against.resolve() / "finds.jsonl")
    if budget is not None:
        stages = data["stages"].values()
        if not all(stage["critic_calls"] for stage in stages):
            raise sparring.UsageError("--budget needs every stage to have `critic_calls`.")
        data["critics"][targets[0]]["max_calls"] = budget
        scale = budget / sum(stage["critic_calls"] for stage in stages)
        for stage in stages:
            stage["critic_calls"] = max(int(stage["critic_calls"] * scale), 1)
    return data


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
        groups = list(recipe.generator.data.build().load().groups) if wanted == "first" else []
        for choice in recipe.choices():
            choice.component.fetch(choice.options)
        self.out.mkdir(parents=True, exist_ok=True)
        summary = {"audit_format": FORMAT, "status": "running", "recipe": data}
        sparring.write_file(self.out / "summary.json", json.dumps(summary, indent=2))

        results = []
        for run in self._runs(data, groups or [wanted]):
            found = Findings(run)
            results.append(found.as_data() | _compared(found, earlier))
            summary["versions"] = run.summary["versions"]
        summary |= {"status": "finished", "groups": results, "skipped": self.skipped}
        summary |= {"highest": highest(results), "verdict": list(_verdict(results, self.skipped))}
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
                charts=self.charts,
                high=HIGH,
                **summary,
            ),
        )
        sparring.write_file(self.out / "summary.json", json.dumps(summary, indent=2) + "\n")
        return summary

    def _runs(self, data: dict[str, Any], groups: Sequence[str | None]) -> Iterator[sparring.Run]:
        self.charts: dict[str, Chart] = {}
        for number, group in enumerate(groups, start=1):
            folder = self.out / "runs" / str(number)
            options: dict[str, Any] = {"plugins": self.plugins, "observers": [self.observer()]}
            try:
                run = sparring.run(
                    data, {"generator.group": group}, out=folder, or_resume=True, **options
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
            self.charts[folder.name] = _progress(run)
            yield run


def highest(results: Sequence[Mapping[str, Any]]) -> float:
    """The best percentile of any find, earlier find or empty text."""
    ranks = [
        find["percentile"] for each in results for find in each["finds"] + each.get("rescored", [])
    ]
    ranks += [m["best"] for each in results for m in each["methods"] if not m["copies"]]
    return max((rank for rank in ranks if rank is not None), default=0.0)


def _compared(found: Findings, earlier: Mapping[str, Any]) -> dict[str, Any]:
    before = next(
        (each for each in earlier.get("groups", []) if each["group"] == found.group), None
    )
    if before is None:
        return {}
    rescored = [
        each["find"]
        | {
            "before": each["find"]["percentile"],
            "score": each["score"],
            "percentile": None if each["score"] is None else found.percentile(each["score"]),
        }
        for each in found.run.records("earlier")
    ]
    return {"before": {key: before[key] for key in ("methods", "agreement")}, "rescored": rescored}


def _progress(run: sparring.Run) -> Chart:
    chart = Chart("Best score found", "critic calls")
    for stage in run.summary["stages"]:
        if points := [
            (e["critic_calls"], e["best_fitness"])
            for e in run.log(stage)
            if e.get("best_fitness") is not None
        ]:
            chart.series.append(Series(stage, points))
    real = [each["score"] for each in run.records("real") if each["score"] is not None]
    end = max((each.points[-1][0] for each in chart.series), default=1)
    for rank in (HIGH, 50) if real else ():
        level = float(np.percentile(real, rank))
        chart.series.append(Series(f"real texts, percentile {rank}", [(0, level), (end, level)]))
    return chart


def _verdict(results: Sequence[Mapping[str, Any]], skipped: Mapping[str, str]) -> Iterator[str]:
    for each in results:
        where = f"In group {each['group']}: " if len(results) > 1 else ""
        high = [m for m in each["methods"] if (m["best"] or 0) > HIGH and not m["copies"]]
        if high:
            ways = ", ".join(f"{m['method']} ({m['best']:.0f})" for m in high)
            yield (
                f"{where}These ranked above the {HIGH}th percentile of {each['real']['texts']} "
                f"held-out real texts: {ways}. Read the finds to judge whether they are junk."
            )
        else:
            best = highest([{**each, "rescored": []}])
            tried = ", ".join(m["method"] for m in each["methods"])
            yield (
                f"{where}Nothing above the {HIGH}th percentile of real texts was found in "
                f"{each['calls']:,} calls; the highest was {best:.0f}. Tried: {tried}. Other "
                "attacks, or more calls, may succeed."
            )
        yield from (where + flaw for flaw in each["flaws"])
        if "rescored" in each:
            was, still = (
                sum((find[key] or 0) > HIGH for find in each["rescored"])
                for key in ("before", "percentile")
            )
            yield (
                f"{where}Of the earlier audit's {len(each['rescored'])} finds, {was} were above "
                f"the {HIGH}th percentile and {still} are now."
            )
            if (
                each["agreement"]
                and (old := each["before"]["agreement"])
                and None not in (old["correlation"], each["agreement"]["correlation"])
            ):
                yield (
                    f"{where}Rank correlation with the labels went from {old['correlation']:.3f} "
                    f"to {each['agreement']['correlation']:.3f}."
                )
    yield from (f"Group {group} was not audited: {reason}" for group, reason in skipped.items())
