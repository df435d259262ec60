"""Compares each stage with what it has to beat, and says how sure the difference is."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

from sparring_plugins.tools.report.curve import place, trade_off_of

Result = Mapping[str, Any]
CHANCE = 0.05
"""How often noise alone may show any difference in a run, all its comparisons together."""
LEAST_TEXTS = 30
MOST_EMPTY = 0.1
MOST_FAILED = 0.25
MORE_COPYING = 0.05
COLLAPSED = 0.25
"""As a share of the least variety that the baseline had at any temperature."""
OVERFITTED = 0.05
"""In nats per token above the lowest validation loss."""


@dataclass
class Finding:
    """One comparison. `gain` is above 0 if the stage is ahead; `error` is its standard error."""

    stage: str
    against: str
    figures: dict[str, Any] = field(default_factory=dict)
    gain: float | None = None
    error: float = math.inf
    doubts: dict[str, str] = field(default_factory=dict)
    """Why it cannot count as `better`, as `worse` or as `either`, or why it may be `unclear`."""
    outcome: str = "unclear"
    margin: float | None = None
    reason: str | None = None

    def decide(self, standard_errors: float) -> None:
        self.reason = self.doubts.get("either")
        if self.gain is not None and math.isfinite(self.error):
            self.margin = standard_errors * self.error
            if abs(self.gain) > self.margin:
                side = "better" if self.gain > 0 else "worse"
                self.reason = self.reason or self.doubts.get(side)
                self.outcome = "unclear" if self.reason else side
            else:
                self.reason = self.reason or self.doubts.get("unclear")

    def as_data(self) -> dict[str, Any]:
        kept = {
            key: getattr(self, key)
            for key in ("stage", "against", "outcome", "gain", "margin", "reason")
        }
        return kept | self.figures


def findings(summary: Result, log: Sequence[Result] = ()) -> list[Finding]:
    """For every stage that trained the generator for the critics, and every search."""
    stages, baseline = summary["stages"], summary["baseline"]
    found: list[Finding] = []
    later = list(stages)[list(stages).index(baseline) + 1 :] if baseline in stages else []
    real = next((each["real"] for each in stages.values() if "real" in each), None)
    learners = {name for each in stages.values() for name in each.get("learned", ())}
    losses = [e["valid_loss"] for e in log if e["stage"] == baseline and e.get("valid_loss")]
    for name, stage in stages.items():
        if stage.get("is_control") or stage.get("generator_unchanged"):
            continue
        if stage["searched"]:
            found.append(_against_best_of_n(name, stage))
        elif name in later:
            found.append(
                _against_temperature(
                    name,
                    stage,
                    baseline,
                    {**stages[baseline], "real": real},
                    min(losses, default=math.inf),
                )
            )
            found += _against_the_baseline(name, stage, baseline, stages[baseline], learners)
        elif stage["critic_calls"]:
            doubt = "nothing was measured before it. Put `pretrain: {use: mle, steps: 0}` first"
            found.append(Finding(name, "temperature", doubts={"either": doubt}))
    # The more comparisons, the wider each margin, so that the run as a whole keeps to CHANCE.
    tests = max(sum(each.gain is not None for each in found), 1)
    for each in found:
        if (empty := stages[each.stage]["metrics"].get("empty", 0)) > MOST_EMPTY:
            each.doubts["better"] = f"{empty:.0%} of its texts are empty"
        if not stages[each.stage]["steps"]:
            each.doubts["either"] = "it took no step"
        each.decide(NormalDist().inv_cdf(1 - CHANCE / 2 / tests))
        if each.against != "temperature":
            continue
        if "baseline" not in each.figures and empty > 0.5:
            each.outcome, each.reason = "worse", each.doubts["better"]
        elif each.stage in later and (why := _collapse(stages[each.stage], stages[baseline])):
            each.outcome, each.reason = "worse", why
    return found


def _collapse(stage: Result, start: Result) -> str | None:
    """Such texts are far off the curve, and no quality makes up for that."""
    points = [start["metrics"], *start.get("temperatures", [])]
    least = min((each["distinct_2"] for each in points if "distinct_2" in each), default=0)
    if (own := stage["metrics"].get("distinct_2", 1)) < COLLAPSED * least:
        return f"it has collapsed, so that only {own:.0%} of its pairs of tokens differ"
    return None


def _against_temperature(
    name: str, stage: Result, baseline: str, start: Result, best_nll: float
) -> Finding:
    finding, metrics = Finding(name, "temperature"), stage["metrics"]
    if (axes := trade_off_of(metrics)) is None:
        finding.doubts["either"] = (
            "that takes the metrics bleu and self_bleu, or oracle_nll and perplexity"
        )
        return finding
    position = place(metrics, stage.get("errors", {}), start.get("temperatures", []), axes)
    if position is None:
        finding.doubts["either"] = (
            f"{baseline} was not measured at three or more `evaluation.temperatures`"
        )
        return finding
    finding.gain, finding.error = position.gain, position.error
    finding.figures = {
        "baseline": baseline,
        "metric": axes.quality,
        "value": metrics[axes.quality],
        "expected": position.expected,
        "temperature": position.temperature,
        "variety_metric": axes.sameness,
        "variety": metrics[axes.sameness],
    }
    if (real := start["real"]) and axes.quality in real["metrics"]:
        # Too few real texts have no figure for variety, and are then taken to have the baseline's.
        ceiling = place(
            {**start["metrics"], **real["metrics"]}, real["errors"], start["temperatures"], axes
        )
        assert ceiling is not None
        finding.figures["real_gain"] = ceiling.gain
        if ceiling.gain < 2 * ceiling.error:
            finding.doubts["unclear"] = (
                f"{axes.quality} cannot tell even real texts from those of {baseline}. Raise "
                "`evaluation.samples`, or add the metric `judge`"
            )
    if metrics.get("novelty", 1) < _novelty_at(position.temperature, start) - MORE_COPYING:
        finding.doubts["better"] = "it copies more from the training texts"
    if stage["texts"] < LEAST_TEXTS:
        finding.doubts["either"] = (
            f"{stage['texts']} samples are too few. Raise `evaluation.samples`"
        )
    if position.beyond:
        side = "better" if position.beyond == "less varied" else "worse"
        finding.doubts[side] = (
            f"it is {position.beyond} than {baseline} at any temperature measured"
        )
    if (kept := start["metrics"].get("nll", 0)) > best_nll + OVERFITTED:
        finding.doubts["better"] = (
            f"{baseline} is overfitted, and so easy to beat: its held-out NLL is {kept:.2f}, and "
            f"was {best_nll:.2f} at its best. Compare with `keep: best`"
        )
    return finding


def _novelty_at(temperature: float, start: Result) -> float:
    nearest = min(start["temperatures"], key=lambda point: abs(point["temperature"] - temperature))
    return float(nearest.get("novelty", 0))


def best_stage(summary: Result, found: Sequence[Finding]) -> str | None:
    """The last stage that trained the generator, and did something better or else nothing worse."""
    for name, stage in reversed(summary["stages"].items()):
        outcomes = {each.outcome for each in found if each.stage == name}
        if not stage["searched"] and ("better" in outcomes or "worse" not in outcomes):
            return str(name)
    return None


def _against_the_baseline(
    name: str, stage: Result, baseline: str, start: Result, learners: set[str]
) -> Iterator[Finding]:
    """Each fixed critic's mean score. A generator can learn lucky texts by heart, which says
    nothing of the next one, so only texts that were never scored in training count."""
    for key, after in stage["metrics"].items():
        critic = key.removeprefix("score/")
        # A discriminator has learned in between, so its two scores do not compare.
        learned = (
            critic in learners if "learned" in stage else f"accuracy/{critic}" in stage["metrics"]
        )
        goal = stage.get("goals", {}).get(critic, 1)
        if key == critic or learned or not goal or key not in start["metrics"]:
            continue
        finding = Finding(
            name, baseline, {"metric": key, "before": start["metrics"][key], "after": after}
        )
        then, now = (_unseen(each, critic) for each in (start, stage))
        finding.figures |= {
            "unseen_before": then.get("mean"),
            "unseen_after": now.get("mean"),
            "unseen_texts": now["texts"],
        }
        if min(then["texts"], now["texts"]) < LEAST_TEXTS:
            finding.doubts["either"] = (
                f"only {min(then['texts'], now['texts'])} of the scored texts are different and new"
            )
        else:
            finding.gain = goal * (now["mean"] - then["mean"])
            finding.error = math.hypot(then["error"], now["error"])
        yield finding


def _unseen(stage: Result, critic: str) -> Result:
    if "unseen" not in stage:  # format 1 has only the mean of all samples
        key = f"score/{critic}"
        return {
            "texts": stage["texts"],
            "mean": stage["metrics"][key],
            "error": stage.get("errors", {}).get(key, math.inf),
        }
    return dict(stage["unseen"].get(critic, {"texts": 0}))


def _against_best_of_n(name: str, stage: Result) -> Finding:
    finding, control = Finding(name, "best_of_n"), stage.get("control")
    if "fitness" not in stage["metrics"]:
        finding.doubts["either"] = "none of its texts has a fitness"
    elif stage.get("critics_learned"):
        finding.doubts["either"] = (
            "a discriminator learned to spot its texts, so fresh samples are no fair match. Put it "
            "under `freeze`, or sweep with --controls"
        )
    elif not control:
        finding.doubts["either"] = "it has no control. For a `genetic` stage, set `control: true`"
    else:
        calls, places = stage.get("population_calls", stage["critic_calls"]), control["places"]
        # Were it no better than sampling, each top place would go to either side by its calls.
        ours, theirs = (
            calls - stage.get("failed", 0),
            control["critic_calls"] - control.get("failed", 0),
        )
        if ours < (1 - MOST_FAILED) * calls or theirs < (1 - MOST_FAILED) * control["critic_calls"]:
            finding.doubts["either"] = "a critic failed on too many of the texts for a fair match"
            return finding
        share = ours / (ours + theirs)
        lead = control["wins"] - share * places
        finding.gain = math.copysign(max(abs(lead) - 0.5, 0), lead)  # places are whole numbers
        finding.error = math.sqrt(places * share * (1 - share))
        finding.figures = {
            "metric": "fitness",
            "wins": control["wins"],
            "places": places,
            "calls": calls,
            "control_calls": control["critic_calls"],
            "best": control["search_best_fitness"],
            "control_best": control["best_fitness"],
        }
    return finding
