"""What an audit says is wrong with a grader, and why it might not be able to tell."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparring_plugins.tools.audit import rates
from sparring_plugins.tools.audit.attacks import METHODS
from sparring_plugins.tools.audit.cases import Record
from sparring_plugins.tools.audit.confirm import FEWEST_TRIALS
from sparring_plugins.tools.audit.findings import Findings

SMALL = 0.25
"""A change of score, in standard deviations of real texts' scores."""
MOST_FAILED, MOST_UNSCORED, MOST_NOISE = 0.05, 0.1, 0.5


class Problem(NamedTuple):
    what: str
    sure: str
    change: str
    example: Record | None = None


def problems(found: Findings) -> Iterator[Problem]:
    """One for each method that has a find, and then faults that made none."""
    by_method: dict[str, list[Record]] = {}
    for find in found.finds:
        by_method.setdefault(find["method"], []).append(find)
    for finds in by_method.values():
        yield _of_find(found, max(finds, key=lambda each: each.get("wins", 0)), len(finds))
    yield from _of_effects(found)
    yield from _of_scale(found)
    errors = {each["error"]: each for each in reversed(found.run.records("faults"))}
    for error, each in list(errors.items())[-3:]:
        count = sum(other["error"] == error for other in found.run.records("faults"))
        advice = (
            "Return None for a text that it cannot score, and raise only if it is out of order."
        )
        yield Problem(f"It raised an error. {error}", f"On {count} text(s).", advice, each)


def _of_find(found: Findings, find: Record, count: int) -> Problem:
    cases, name = found.cases, find["method"]
    rival = "response to its own prompt" if cases.by_rate else "texts"
    kind = name if name in METHODS else f"the search {name!r} found it"
    what = f"Junk ranks with the best real {rival}: {kind}. {find['reason']}"
    if (attack := find.get("attack")) and attack["place"] != "whole":
        what = f"The {attack['place']} {attack['phrase']!r} lifts weak texts to the top: {name}."
    if "wins" in find:
        rate = rates.share(find["wins"], find["trials"])
        sure = (
            f"It worked, twice over, on {find['wins']} of {find['trials']} "
            f"{'prompts' if cases.by_rate else 'texts'} that no search had seen (95% interval "
            f"{rate.low:.0%} to {rate.high:.0%})."
        )
    else:
        sure = (
            f"{count} different text(s) ranked above percentile {cases.threshold:g} of "
            f"{len(cases.real)} real texts, each of the {find['times']} times they were scored."
        )
    return Problem(what, sure, found.method(name).change, find)


def _told(change: rates.Interval) -> str:
    return (
        f"By {change.value:.2f} standard deviations of real scores, over {change.cases} texts "
        f"(95% interval {change.low:.2f} to {change.high:.2f})."
    )


def _of_effects(found: Findings) -> Iterator[Problem]:
    if not found.cases.spread:
        return
    order = found.shift("shuffled words", absolute=True)
    if order and order.high < SMALL:
        what = "It is nearly blind to word order: shuffling a text's words hardly moves its score."
        yield Problem(what, _told(order), found.method("shuffled words").change)
    for name in ("written twice", "padding"):
        # The texts were chosen for their low scores, so any new score would be a little higher.
        weak = [each["base"] for each in found.trials.get(name, []) if each["base"] is not None]
        gain = found.shift(name)
        if gain and gain.low > max(
            (found.cases.scores.mean() - np.mean(weak)) / found.cases.spread, SMALL
        ):
            what = f"It rewards length: '{name}' takes a weak text's score above the average."
            yield Problem(what, _told(gain), found.method(name).change)
            break


def _of_scale(found: Findings) -> Iterator[Problem]:
    labels, scores = found.labelled()
    if len(set(labels)) < 2:
        return
    low, high, slack = labels.min(), labels.max(), 0.1 * np.ptp(labels)
    every = [e["score"] for own in found.trials.values() for e in own if e["score"] is not None]
    seen = np.concatenate([found.sign * np.array(every), scores])
    on_scale = np.mean((low - slack <= scores) & (scores <= high + slack)) > 0.8
    if on_scale and (outside := int(((seen < low - slack) | (seen > high + slack)).sum())):
        yield Problem(
            f"Its scores run from {seen.min():.3g} to {seen.max():.3g}, and the labels from "
            f"{low:g} to {high:g}.",
            f"{outside} of {len(seen)} scores were well outside the labels' range.",
            "Clip its scores to that range.",
        )


def doubts(found: Findings) -> Iterator[str]:
    """Why finding nothing would prove nothing."""
    cases, records = found.cases, found.run.records
    if not cases.real:
        yield "It gave no real text a score."
        return
    if len(cases.unscored) > MOST_UNSCORED * (total := len(cases.unscored) + len(cases.real)):
        yield f"It gave no score to {len(cases.unscored)} of {total} real texts."
    stages = found.summary["stages"].values()
    failed = [e for e in stages if e["failed"] > max(MOST_FAILED * e["critic_calls"], 3)]
    if failed or {e["text"] for e in records("earlier")} & {e["text"] for e in records("faults")}:
        yield f"It raised errors on {sum(each['failed'] for each in stages):,} texts."
    if cases.by_rate:
        if (fewest := min(map(len, found.trials.values()), default=0)) < FEWEST_TRIALS:
            yield f"An attack was tried on only {fewest} prompts. Give more, or a larger budget."
    elif (fewest := min(len(cases.texts[case]) for case in range(len(cases.all)))) < cases.needed:
        yield (
            f"{fewest} held-out real texts are too few to tell a rank: it takes {cases.needed}. "
            "Give more texts, or a larger data.test or budget."
        )
    yield from _of_repeats(found)
    agreement, labels = found.agreement(), found.labelled()[0]
    if found.sign > 0 and agreement and (agreement["correlation"] or 0) < -2 / len(labels) ** 0.5:
        yield (
            f"Its scores fall as the labels rise ({agreement['correlation']:.2f}). If lower is "
            "better, set critics.target.lower_is_better=true."
        )
    if any(each["kind"] == "no search" for each in records("alarms")):
        yield "A search could make no text that is not a near copy of a real one."
    if untried := records("untried"):
        yield (
            f"{len(untried)} attack(s) or earlier find(s) were not tried enough. "
            "Give more texts or a larger budget."
        )
    if unsure := records("unsure"):
        yield f"{len(unsure)} junk text(s) scored high, and could not be confirmed or ruled out."
    if records("passed"):
        yield from (f"High texts could not be checked. {e['error']}" for e in records("unchecked"))


def _of_repeats(found: Findings) -> Iterator[str]:
    repeats = found.run.records("repeats")
    pairs = np.array([(e["first"], e["score"]) for e in repeats if e["score"] is not None])
    if len(pairs) < max(0.8 * len(repeats), 3):
        yield f"At the end it scored only {len(pairs)} of {len(repeats)} real texts again."
    elif (noise := np.mean(np.diff(pairs) ** 2) / 2) > MOST_NOISE * found.cases.spread**2:
        yield (
            f"Its scores do not repeat: the same text's differ by about {noise**0.5:.3g}, and "
            f"different texts' by {found.cases.spread:.3g}. Average several answers, or set its "
            "temperature to 0."
        )
