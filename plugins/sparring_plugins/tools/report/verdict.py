"""Says in a few sentences, from a run's findings, whether its gains are real."""

import math
from collections.abc import Iterator, Sequence

import sparring
from sparring_plugins.tools.report.findings import MOST_EMPTY, Finding, Result, findings
from sparring_plugins.tools.report.meanings import MEANINGS

MOST_UNSCORABLE = 0.25


def verdict_of(run: sparring.Run) -> list[str]:
    return verdict(run.summary, run.records("alarms"), run.log())


def verdict(
    summary: Result, alarms: Sequence[Result] = (), log: Sequence[Result] = (), brief: bool = False
) -> list[str]:
    """Of the last stage that trained for the critics, the last search, and any that did worse.

    A `brief` one has only its opening line and what went wrong.
    """
    stages = summary["stages"]
    if not stages:
        return ["Cannot tell yet: no stage has finished."]
    names, found = list(stages), findings(summary, log)
    last = {stages[each.stage]["searched"]: each.stage for each in found}.values()
    sentences = [_headline([each for each in found if each.stage in last])] if found else []
    sentences += list(_failures(names[-1], stages[names[-1]]["metrics"]))
    for name, critic in summary.get("critics", {}).items():
        if failed := critic.get("failed"):
            sentences.append(f"{failed:,} texts got no score from {name}. {critic['error']}")
    for name in dict.fromkeys(each.stage for each in found):
        own = [each for each in found if each.stage == name]
        sentences += [
            _sentence(each)
            for each in own
            if (name in last and not brief) or each.outcome == "worse"
        ]
        sampled = [n for n in names[: names.index(name)] if not stages[n]["searched"]]
        before = sampled[-1:] if stages[name]["searched"] else [summary["baseline"]]
        if name in last and before and before[0] in stages:
            sentences += _side_effects(name, stages[name], stages[before[0]])
    if brief and any(e.against == "best_of_n" and e.outcome == "better" for e in found):
        sentences.append(
            "A search's winners please the critics. Read them to see if they are good."
        )
    if found and not brief:
        sentences.append("This is one seed. A sweep with --controls shows whether it holds.")
    elif not found:
        figures = stages[names[-1]]["metrics"]
        facts = [
            f"{k} is {figures[k]:.4g}"
            for k in ("perplexity", "reconstruction_accuracy", "kl", "novelty")
            if k in figures
        ]
        sentences.append(
            "No finished stage trained against a critic or evolved texts, so there is no gain to "
            "judge." + (f" After {names[-1]}, {' and '.join(facts)}." if facts else "")
        )
    firsts = {alarm["kind"]: alarm for alarm in reversed(alarms)}.values()
    return sentences + [f"Alarm in {each['stage']}: {each['message']}" for each in firsts]


def _headline(found: Sequence[Finding]) -> str:
    """Better, worse or no clear change, and in what."""

    def subject(finding: Finding) -> str:
        if finding.against == "best_of_n":
            return f"the winners of {finding.stage}, against plain sampling"
        if finding.against == "temperature":
            return f"text quality after {finding.stage}, at equal variety"
        return f"the score from {finding.figures['metric'].removeprefix('score/')}"

    parts = []
    for outcome, words in (
        ("better", "Better"),
        ("worse", "Worse"),
        ("unclear", "No clear change"),
    ):
        if subjects := [subject(each) for each in found if each.outcome == outcome]:
            parts.append(f"{words}: {'; '.join(subjects)}.")
    return " ".join(parts)


def _failures(name: str, metrics: Result) -> Iterator[str]:
    if (share := metrics.get("empty", 0)) > MOST_EMPTY:
        yield f"{share:.0%} of the texts of {name} are empty. Check that no critic rewards that."
    if (share := metrics.get("unscorable", 0)) > MOST_UNSCORABLE:
        yield (
            f"The critics gave no score to {share:.0%} of the texts of {name}. Check that each "
            "returns a number."
        )
    if (share := metrics.get("outside_limits", 0)) > MOST_UNSCORABLE:
        yield f"{share:.0%} of the texts of {name} are outside a critic's limits, and cannot win."


def _sentence(finding: Finding) -> str:
    name, f = finding.stage, finding.figures
    if "before" in f:
        change = (
            f"In {name}, the mean score from {f['metric'].removeprefix('score/')} went from "
            + " to ".join(_apart(f["before"], f["after"]))
        )
        if finding.reason:
            return f"{change}. Cannot tell if that is a gain: {finding.reason}."
        judged = (
            "within sampling noise"
            if finding.outcome == "unclear"
            else f"{finding.outcome}, beyond sampling noise"
        )
        return f"{change}. On texts that training never scored, that is {judged}."
    rival, facts = "best-of-N" if finding.against == "best_of_n" else "lowering the temperature", ""
    if "wins" in f:
        ours, theirs = _apart(f["best"], f["control_best"])
        facts = (
            f"The search tried {f['calls']:,} texts, and plain sampling {f['control_calls']:,}. Of "
            f"the best {f['places']} of them all, {f['wins']:.0f} are the search's. "
            f"Its best fitness is {ours}"
        ) + (
            ", and no plain sample has any." if f["control_best"] is None else f" against {theirs}."
        )
    elif f:
        facts = (
            f"Its texts get {f['value']:.3f} for quality ({_explained(f['metric'])}). The model of "
            f"{f['baseline']}, sampled at temperature {f['temperature']:.2f} to be just as varied, "
            f"gets {f['expected']:.3f}."
        )
        if "real_gain" in f:
            facts += f" The gap is {finding.gain:.3f}, and for real texts {f['real_gain']:.3f}."
    if finding.outcome == "better":
        caution = (
            " That shows it pleases the critics, not that its texts are good."
            if "wins" in f
            else ""
        )
        return f"The stage {name} beat {rival}, beyond sampling noise. {facts}{caution}"
    if finding.outcome == "worse":
        return f"The stage {name} did worse than {rival}" + (
            f": {finding.reason}." if finding.reason else f". {facts}"
        )
    reason = finding.reason or "the difference is within sampling noise"
    return f"Cannot tell whether {name} beat {rival}: {reason}. {facts}".strip()


def _explained(metric: str) -> str:
    return f"{metric}: {MEANINGS[metric]}" if metric in MEANINGS else metric


def _apart(*values: float | None) -> list[str]:
    """With three digits, or as many as it takes to tell them apart."""
    whole = max(len(f"{abs(each or 0):.0f}") for each in values)
    for digits in range(min(max(whole, 3), 9), 10):
        shown = ["none" if each is None else f"{each:,.{digits}g}" for each in values]
        if len(set(shown)) == len(set(values)):
            break
    return shown


def _side_effects(name: str, stage: Result, start: Result) -> Iterator[str]:
    now, then = stage["metrics"], start["metrics"]
    comparable = "set_size" in stage or 0.8 <= stage["texts"] / start["texts"] <= 1.25
    if comparable and now.get("distinct_2", 1) < 0.8 * then.get("distinct_2", 0):
        yield (
            f"The stage {name} lost variety: distinct_2 fell from {then['distinct_2']:.2f} to "
            f"{now['distinct_2']:.2f}."
        )
    noise = math.hypot(
        *(each.get("errors", {}).get("novelty", math.inf) for each in (start, stage))
    )
    if then.get("novelty", 0) - now.get("novelty", 1) > max(0.1, 2 * noise):
        yield (
            f"The stage {name} copies more: {1 - now['novelty']:.0%} of its words are copied from "
            f"training texts, up from {1 - then['novelty']:.0%}."
        )
