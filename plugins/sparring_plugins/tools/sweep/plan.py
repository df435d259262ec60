"""Orders a grid's runs so that identical leading stages are trained once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sparring
from sparring_plugins.tools.sweep.grid import Grid, Point, fingerprint


@dataclass
class Job:
    folder: Path
    recipe: dict[str, Any]
    trunk: "Job | None" = None
    """The run whose stages this one starts from."""
    matches: "Job | None" = None
    """The search whose critic calls this control gets."""
    matched_stages: tuple[str, ...] = ()

    @property
    def start_from(self) -> str | None:
        return f"{self.trunk.folder}:{self.trunk.last_stage}" if self.trunk else None

    @property
    def last_stage(self) -> str:
        return str(list(self.recipe["stages"])[-1])


def plan(points: Sequence[Point], grid: Grid, out: Path) -> list[Job]:
    """Jobs for the points, after the shared runs that they start from."""
    recipes = {point.name: point.recipe for point in points if point.recipe}
    jobs = {name: Job(out / "runs" / name, recipe.as_data()) for name, recipe in recipes.items()}
    keys = {name: _stage_keys(recipe, grid) for name, recipe in recipes.items()}
    for point in points:
        if point.of and point.matched_stages:
            job = jobs[point.name]
            job.matches, job.matched_stages = jobs[point.of.name], point.matched_stages
            first = list(job.recipe["stages"]).index(point.matched_stages[0])
            del keys[point.name][first:]  # its budget is not known yet
    sharers = defaultdict(set)
    for name, own in keys.items():
        for key in own:
            sharers[key].add(name)

    trunks: dict[str, Job] = {}
    for name, own in keys.items():
        latest = None
        for depth, key in enumerate(own, start=1):
            parts_here = depth == len(own) or sharers[own[depth]] != sharers[key]
            if len(sharers[key]) > 1 and parts_here:
                leading = _leading(recipes[name], depth)
                latest = trunks.setdefault(key, Job(out / "shared" / key[:12], leading, latest))
        jobs[name].trunk = latest
    return [*trunks.values(), *jobs.values()]


def _stage_keys(recipe: "sparring.Recipe", grid: Grid) -> list[str]:
    """For each stage, a digest of all that decides its models and its logs."""
    specs = recipe.models
    corpora = {role: fingerprint(sparring.as_data(spec.data)) for role, spec in specs.items()}
    data = recipe.as_data()
    data["evaluation"]["set_size"] = None  # a shared stage is measured again in each run
    watching = [data[key] for key in ("device", "metrics", "evaluation", "observers")]
    own_files = [
        grid.digest(file)
        for spec in specs.values()
        for file in sparring.find(spec.data, sparring.InputFile)
    ]
    rest = [
        watching,
        sorted(set(own_files)),
        [sparring.digest(Path(each)) for each in grid.plugins],
    ]
    return [fingerprint([sparring.lineage(recipe, corpora, s.name), rest]) for s in recipe.stages]


def _leading(recipe: "sparring.Recipe", depth: int) -> dict[str, Any]:
    """The recipe of the first stages alone, without critics if none of them has a use for any."""
    data, plans = recipe.as_data(), recipe.stages[:depth]
    data["stages"] = {each.name: data["stages"][each.name] for each in plans}
    if any(
        p.strategy.component.uses_critics or p.settings.freeze or p.settings.fitness for p in plans
    ):
        return data
    return data | {"critics": {}, "fitness": "sum"}
