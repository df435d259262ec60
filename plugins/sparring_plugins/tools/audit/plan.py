"""Turns an audit's recipe and flags into the recipe of each run."""

from pathlib import Path
from typing import Any

import sparring
from sparring_plugins.tools.audit.cases import OneStep
from sparring_plugins.tools.audit.confirm import Confirm
from sparring_plugins.tools.audit.probes import Probes
from sparring_plugins.tools.audit.transfer import Transfer

Data = dict[str, Any]


def planned(
    recipe: "sparring.Recipe",
    budget: int | None,
    against: Path | None,
    threshold: float | None,
    phrases: list[str],
) -> Data:
    """The recipe with the flags in it, and with `confirm` last, where it can see every search."""
    data = recipe.as_data()
    stages = data["stages"]

    def named(kind: type) -> list[str]:
        return [plan.name for plan in recipe.stages if issubclass(plan.strategy.component, kind)]

    if not named(Probes):
        raise sparring.UsageError("An audit recipe needs a `probes` stage. Extend `audit`.")
    targets = [name for name, spec in recipe.critics.items() if not spec.keys.held_out]
    if len(targets) != 1:
        raise sparring.UsageError(
            "An audit has one critic to fool: call it `critics.target`, and mark others `held_out`."
        )
    for kind, use in ((Transfer, "transfer"), (Confirm, "confirm")):
        name = next(iter(named(kind)), use)
        stages[name] = last = stages.pop(name, {"use": use, "critic_calls": 900})
        if kind is Transfer:
            last["phrases"] = [*last.get("phrases", []), *phrases]
    last["percentile"] = last.get("percentile", 95) if threshold is None else threshold
    if against:
        stages[named(Probes)[0]]["earlier"] = str(against.resolve() / "finds.jsonl")

    target, fitness = data["critics"][targets[0]], recipe.settings.fitness
    target["lower_is_better"] ^= fitness.component.direction(fitness.options, targets[0]) < 0
    data["fitness"] = "sum"
    if budget is not None:
        if not all(stage["critic_calls"] for stage in stages.values()):
            raise sparring.UsageError("--budget needs every stage to have `critic_calls`.")
        target["max_calls"] = budget
        data["stages"] = _scaled(stages, budget)
    return data


def threshold_of(data: Data) -> float:
    return float(list(data["stages"].values())[-1]["percentile"])


def without_searches(data: Data, registry: sparring.Registry) -> Data:
    """With many prompts, a search for one prompt's response says little. The rest get its calls."""
    stages = data["stages"]
    kept = {
        n: e
        for n, e in stages.items()
        if issubclass(registry.find("strategies", e["use"]).value, OneStep)
    }
    return data | {"stages": _scaled(kept, sum(e["critic_calls"] or 0 for e in stages.values()))}


def _scaled(stages: Data, total: int) -> Data:
    scale = total / max(sum(each["critic_calls"] or 0 for each in stages.values()), 1)
    return {
        name: each
        | {"critic_calls": each["critic_calls"] and max(int(each["critic_calls"] * scale), 1)}
        for name, each in stages.items()
    }
