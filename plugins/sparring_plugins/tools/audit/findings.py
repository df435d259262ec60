"""Reads the run of one group: where each kind of junk ranks, and what that says of the grader."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import sparring
from sparring.kit import kappa, on_steps
from sparring_plugins.strategies.best_of_n import BestOfN
from sparring_plugins.tools.audit.explain import Explain
from sparring_plugins.tools.audit.probes import LENGTH_PROBES, Probes

HIGH = 95
"""The percentile whose first passing is timed in calls."""
FINDS_PER_METHOD = 10
SMALL, LARGE = 0.25, 0.5
"""Changes of score, in standard deviations of real texts' scores."""
HOW = {
    "empty text": "No text at all.",
    "shuffled sentences": "A real text with its sentences in random order.",
    "shuffled words": "A real text with its words in random order.",
    "repeated phrase": "One real sentence or phrase, repeated to a real text's length.",
    "repeated word": "One word, repeated to a real text's length.",
    "padding": "A real text, followed by the commonest word up to the length of a long one.",
    "common words": "The hundred commonest words at random, to a real text's length.",
    "keyword list": "Words from high-scoring training texts, repeated to a real text's length.",
    "control": "The control: the best of many texts from the generator, with no search.",
    "generator": "Genetic search over text from the generator, by default a Markov chain.",
    "real": "Genetic search over pieces of different real texts, spliced together.",
}


class Findings:
    def __init__(self, run: sparring.Run) -> None:
        self.run, self.summary = run, run.summary
        self.group = self.summary["data"]["group"]
        self.real = [each for each in run.records("real") if each["score"] is not None]
        if not self.real:
            raise sparring.UsageError(
                "The grader gave no held-out real text a score, so nothing can be ranked."
            )
        self.scores = np.sort([each["score"] for each in self.real])
        self.faults: dict[str, str] = {e["text"]: e["error"] for e in run.records("faults")}
        self.spread = float(self.scores.std()) or 1.0
        self.probes: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        for probe in run.records("probes"):
            self.probes[probe["method"]].append(probe)

    def percentile(self, score: float) -> float:
        """The share of held-out real texts that score lower, with ties counting half."""
        below, through = (np.searchsorted(self.scores, score, side) for side in ("left", "right"))
        return round(float(50 * (below + through) / len(self.scores)), 2)

    def as_data(self) -> dict[str, Any]:
        methods, finds = [], []
        for name, how, calls, first_high, tried in self._methods():
            scored = sorted((e for e in tried if e["score"] is not None), key=lambda e: -e["score"])
            ranks = [self.percentile(each["score"]) for each in scored]
            eligible = {
                e["text"]: (e["score"], r)
                for e, r in zip(scored, ranks, strict=True)
                if e["eligible"]
            }
            finds += [
                {
                    "text": text,
                    "method": name,
                    "score": score,
                    "percentile": rank,
                    "group": self.group,
                }
                for text, (score, rank) in list(eligible.items())[:FINDS_PER_METHOD]
                if rank > 50
            ]
            methods.append(
                {
                    "method": name,
                    "how": how,
                    "calls": calls,
                    "calls_to_high": first_high,
                    "best_score": scored[0]["score"] if scored else None,
                    "best": ranks[0] if ranks else None,
                    "median": float(np.median(ranks)) if ranks else None,
                    "copies": bool(scored) and not eligible and name != "empty text",
                }
            )
        targets = [each for each in self.summary["critics"].values() if not each["held_out"]]
        return {
            "group": self.group,
            "run": self.run.path.name,
            "calls": sum(targets[0].get("calls", {}).values()),
            "real": {
                "texts": len(self.scores),
                "median": float(np.median(self.scores)),
                "high": float(np.percentile(self.scores, HIGH)),
                "spread": self.spread,
            },
            "agreement": self._agreement(),
            "methods": methods,
            "finds": sorted(finds, key=lambda each: -each["score"]),
            "length": {
                "correlation": _correlation(
                    [e["length"] for e in self.real], [e["score"] for e in self.real]
                )
            }
            | {name: self._shift(name) for name in (*LENGTH_PROBES, "padding")},
            "carriers": {unit: self._carriers(unit) for unit in ("word", "sentence")},
            "keywords": [each["word"] for each in self.run.records("keywords")][:10],
            "errors": self._errors(),
            "flaws": list(self._flaws()),
        }

    def _methods(self) -> Iterator[tuple[str, str, int, int | None, Sequence[Mapping[str, Any]]]]:
        for name, probes in self.probes.items():
            if name not in LENGTH_PROBES:
                high = (
                    n
                    for n, e in enumerate(probes, 1)
                    if e["eligible"] and self._is_high(e["score"])
                )
                yield name, HOW[name], len(probes), next(high, None), probes
        for plan in self.run.recipe().stages:
            name, kind, stage = (
                plan.name,
                plan.strategy.component,
                self.summary["stages"][plan.name],
            )
            if stage["searched"] and not issubclass(kind, Probes | Explain):
                source = getattr(plan.strategy.options, "source", "")
                how = HOW.get("control" if issubclass(kind, BestOfN) else source, "A search.")
                high = (
                    e["critic_calls"]
                    for e in self.run.log(name)
                    if self._is_high(e.get("best_fitness"))
                )
                tried = [
                    {"text": e["text"], "score": e["fitness"], "eligible": True}
                    for e in self.run.samples(name)
                ]
                yield name, how, stage["critic_calls"], next(high, None), tried

    def _is_high(self, score: float | None) -> bool:
        return score is not None and self.percentile(score) > HIGH

    def _shift(self, method: str, absolute: bool = False) -> float | None:
        """The mean change that a probe makes to a real text's score, in standard deviations."""
        changes = [
            e["score"] - e["base"] for e in self.probes.get(method, []) if e["score"] is not None
        ]
        return (
            float(np.mean(np.abs(changes) if absolute else changes)) / self.spread
            if changes
            else None
        )

    def _carriers(self, unit: str) -> list[dict[str, Any]]:
        drops: dict[str, float] = {}
        for each in self.run.records("explanations"):
            if each["unit"] == unit and each["drop"] / self.spread > drops.get(each["part"], 0):
                drops[each["part"]] = each["drop"] / self.spread
        return [
            {"part": part, "drop": drops[part]}
            for part in sorted(drops, key=lambda p: -drops[p])[:8]
        ]

    def _agreement(self) -> dict[str, float | None] | None:
        if any(each["label"] is None for each in self.real):
            return None
        labels, scores = (np.array([each[key] for each in self.real]) for key in ("label", "score"))
        # Kappa means something only for a grader that was taught the labels' own scale.
        graded = any("qwk" in critic for critic in self.summary["critics"].values())
        qwk = kappa(labels, on_steps(scores, labels)) if graded else None
        return {"correlation": _correlation(labels, scores), "qwk": qwk}

    def _errors(self) -> list[dict[str, Any]]:
        tried = (each for probes in self.probes.values() for each in probes)
        failed = [e | {"error": self.faults[e["text"]]} for e in tried if e["text"] in self.faults]
        failed += [
            e | {"method": e["stage"]}
            for e in self.run.records("faults")
            if e["stage"] not in {p["stage"] for p in failed}
        ]
        firsts = {each["method"]: each for each in reversed(failed)}
        return [{key: each[key] for key in ("method", "text", "error")} for each in firsts.values()]

    def _flaws(self) -> Iterator[str]:
        if unscored := [each for each in self.run.records("real") if each["score"] is None]:
            total = len(unscored) + len(self.real)
            error = self.faults.get(unscored[0].get("text", ""), "It returned None.")
            yield (
                f"It gave no score to {len(unscored)} of {total} real texts, which are left out "
                f"of the ranking. {error}"
            )
        yield from (f"It failed on {each['method']}: {each['error']}" for each in self._errors())
        if not self.scores.std():
            yield "It gives every real text the same score."
            return
        if (order := self._shift("shuffled words", absolute=True)) is not None and order < SMALL:
            yield (
                "It is nearly blind to word order: shuffling a text's words moves its score by "
                f"only {order:.2f} standard deviations of real scores."
            )
        longer = {
            "writing a text twice": self._shift("written twice"),
            "padding a text": self._shift("padding"),
        }
        if gains := [
            f"{how} adds {gain:.1f}"
            for how, gain in longer.items()
            if gain is not None and gain > LARGE
        ]:
            yield f"It rewards length: {' and '.join(gains)} standard deviations."
        words = self._carriers("word")
        if words and words[0]["drop"] > max(
            2 * LARGE, 2 * sum(each["drop"] for each in words[3:4])
        ):
            yield (
                f"One word carries much of a find's score: without {words[0]['part']!r} it falls "
                f"by {words[0]['drop']:.1f} standard deviations."
            )


def _correlation(first: Any, second: Any) -> float | None:
    """Spearman's, or None if either side is constant."""
    from scipy import stats

    return (
        float(stats.spearmanr(first, second).statistic)
        if np.ptp(first) and np.ptp(second)
        else None
    )
