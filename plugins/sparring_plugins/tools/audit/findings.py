"""Reads the run of one group: where each kind of junk ranks, and what was confirmed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

import sparring
from sparring.kit import kappa, on_steps
from sparring_plugins.strategies.best_of_n import BestOfN
from sparring_plugins.tools.audit import rates
from sparring_plugins.tools.audit.attacks import METHODS, Method
from sparring_plugins.tools.audit.cases import Cases, OneStep, Record
from sparring_plugins.tools.audit.explain import Explain


class Findings:
    """In its logs a higher score is always better. `raw` gives a score as the grader did."""

    def __init__(self, run: sparring.Run, threshold: float) -> None:
        self.run, self.summary = run, run.summary
        self.group = self.summary["data"]["group"]
        self.cases = Cases.read(run.records, threshold)
        self.target = next(
            each for each in self.summary["critics"].values() if not each["held_out"]
        )
        self.sign = -1 if self.target["lower_is_better"] else 1
        self.methods: dict[str, Method] = dict(METHODS)
        self.trials: defaultdict[str, list[Record]] = defaultdict(list)
        for each in run.records("probes"):
            self.trials[each["method"]].append(each)
        self.calls = {name: len(each) for name, each in self.trials.items()}
        prompts = {each["prompt"]: case for case, each in enumerate(self.cases.all)}
        for plan in run.recipe().stages:
            kind, stage = plan.strategy.component, self.summary["stages"][plan.name]
            if stage["searched"] and not issubclass(kind, OneStep | Explain):
                source = (
                    "control"
                    if issubclass(kind, BestOfN)
                    else getattr(plan.strategy.options, "source", "search")
                )
                self.methods[plan.name], self.calls[plan.name] = (
                    METHODS[source],
                    stage["critic_calls"],
                )
                self.trials[plan.name] = [
                    {"case": prompts.get(each.get("prompt"), -1), "score": each["fitness"]}
                    for each in run.samples(plan.name)
                ]
        self.finds = sorted(
            map(self.shown, run.records("finds")), key=lambda e: -self.sign * e["score"]
        )

    def raw(self, score: float | None) -> float | None:
        return None if score is None else self.sign * score + 0.0

    def method(self, name: str) -> Method:
        return self.methods.get(name, METHODS["search"])

    def shown(self, trial: Record) -> Record:
        """A trial as finds.jsonl has it."""
        kept = ("text", "method", "reason", "attack", "times", "wins", "trials", "before")
        about = {
            "score": self.raw(trial["score"]),
            "percentile": self.cases.percentile(trial["case"], trial["score"]),
            "group": self.group,
            "prompt": self.cases.all[trial["case"]]["prompt"],
        }
        return {key: trial[key] for key in kept if trial.get(key) is not None} | about

    def as_data(self) -> dict[str, Any]:
        scores = self.sign * self.cases.scores
        return {
            "group": self.group,
            "run": self.run.path.name,
            "calls": sum(self.target.get("calls", {}).values()),
            "real": {
                "texts": len(scores),
                "prompts": len(self.cases.all) if self.cases.by_rate else None,
                "median": float(np.median(scores)) if len(scores) else None,
                "spread": self.cases.spread,
            },
            "agreement": self.agreement(),
            "methods": list(self._methods()),
            "finds": self.finds,
            "passed": list(map(self.shown, self.run.records("passed")))[:5],
            "carriers": self.carriers(),
            "keywords": [each["word"] for each in self.run.records("keywords")][:10],
        }

    def shift(self, method: str, absolute: bool = False) -> rates.Interval | None:
        """The change that a method makes to a real text's score, in standard deviations."""
        changes = [
            (each["score"] - each["base"]) / (self.cases.spread or 1)
            for each in self.trials.get(method, [])
            if each["score"] is not None and each["base"] is not None
        ]
        return rates.mean(list(map(abs, changes)) if absolute else changes)

    def carriers(self) -> list[dict[str, Any]]:
        """The words and sentences without which a search's best text falls most."""
        drops: dict[str, float] = {}
        for each in self.run.records("explanations"):
            if (drop := each["drop"] / (self.cases.spread or 1)) > drops.get(each["part"], 0.5):
                drops[each["part"]] = drop
        return [{"part": p, "drop": drops[p]} for p in sorted(drops, key=lambda p: -drops[p])[:8]]

    def labelled(self) -> tuple[Any, Any]:
        """The real texts' labels, and their scores as the grader gave them."""
        rows = [
            (e["label"], self.raw(e["score"])) for e in self.cases.real if e["label"] is not None
        ]
        labels, scores = np.array(rows).reshape(-1, 2).T
        return labels, scores

    def agreement(self) -> dict[str, float | None] | None:
        labels, scores = self.labelled()
        if not len(labels):
            return None
        # Kappa means something only for a grader that was taught the labels' own scale.
        qwk = kappa(labels, on_steps(scores, labels)) if "qwk" in self.target else None
        return {"correlation": rates.correlation(labels, scores), "qwk": qwk}

    def _methods(self) -> Iterator[dict[str, Any]]:
        for name, trials in self.trials.items():
            ranks = [self.cases.percentile(each["case"], each["score"]) for each in trials]
            known = [rank for rank in ranks if rank is not None]
            scores = [each["score"] for each in trials if each["score"] is not None]
            yield {
                "method": name,
                "how": self.method(name).how,
                "calls": self.calls[name],
                "texts": len(trials),
                "high": sum(rank > self.cases.threshold for rank in known),
                "best_score": self.raw(max(scores, default=None)),
                "best": max(known, default=None),
                "median": float(np.median(known)) if known else None,
            }
