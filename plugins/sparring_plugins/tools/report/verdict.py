"""Says in a few sentences, from a run's numbers, whether its gains are real."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sparring
from sparring_plugins.tools.report.curve import place, trade_off_of

Result = Mapping[str, Any]
STANDARD_ERRORS = 2
"""A difference within so many is put down to sampling noise."""
LEAST_TEXTS = 30
MOST_UNSCORABLE = 0.25
OVERFITTED = 0.05
"""In nats per token above the lowest validation loss."""


def verdict_of(run: sparring.Run) -> list[str]:
    return verdict(run.summary, run.records("alarms"), run.log())


def verdict(
    summary: Result, alarms: Sequence[Result] = (), log: Sequence[Result] = ()
) -> list[str]:
    """It weighs the last stage that trained the generator for the critics, and the last search."""
    stages, baseline = summary["stages"], summary["baseline"]
    if not stages:
        return ["Cannot tell yet: no stage has finished."]
    names = list(stages)
    later = names[names.index(baseline) + 1 :] if baseline in stages else []
    trained = [
        n for n in names if not stages[n]["searched"] and (n in later or stages[n]["critic_calls"])
    ]
    searches = [n for n in names if stages[n]["searched"] and not stages[n].get("is_control")]
    sentences: list[str] = []
    losses = [
        each["valid_loss"] for each in log if each["stage"] == baseline and each.get("valid_loss")
    ]
    start = (
        stages[baseline] | {"best_nll": min(losses, default=math.inf)}
        if baseline in stages
        else None
    )
    for name in trained[-1:]:
        sentences += _training(name, stages[name], baseline, start)
    for name in searches[-1:]:
        sentences.append(_search(name, stages[name]))
        before = [n for n in names[: names.index(name)] if not stages[n]["searched"]]
        sentences += _side_effects(name, stages[name], stages[before[-1]]) if before else []
    if (unscorable := stages[names[-1]]["metrics"].get("unscorable", 0)) > MOST_UNSCORABLE:
        sentences.insert(
            0,
            f"The critics gave no score to {unscorable:.0%} of the texts of {names[-1]}. Check "
            "that each returns a number.",
        )
    if not sentences:
        last = stages[names[-1]]["metrics"]
        facts = [
            f"{k} is {last[k]:.4g}"
            for k in ("perplexity", "reconstruction_accuracy", "kl", "novelty")
            if k in last
        ]
        sentences.append(
            "No finished stage trained against a critic or evolved texts, so there is no gain to "
            "judge." + (f" After {names[-1]}, {' and '.join(facts)}." if facts else "")
        )
    else:
        sentences.append("This is one seed. A sweep with --controls shows whether it holds.")
    firsts = {alarm["kind"]: alarm for alarm in reversed(alarms)}.values()
    return sentences + [f"Alarm in {each['stage']}: {each['message']}" for each in firsts]


def _training(
    name: str, stage: Result, baseline: str | None, start: Result | None
) -> Iterator[str]:
    if start is None:
        yield (
            f"Cannot tell whether {name} helped: nothing was measured before it. Put a stage such "
            "as "
            "`pretrain: {use: mle, steps: 0}` first."
        )
        return
    yield _against_temperature(name, stage, str(baseline), start)
    for key in stage["metrics"]:
        critic = key.removeprefix("score/")
        # A discriminator has learned in between, so its two scores do not compare.
        if (
            key != critic
            and f"accuracy/{critic}" not in stage["metrics"]
            and key in start["metrics"]
        ):
            before, after = start["metrics"][key], stage["metrics"][key]
            noise = "beyond" if _differs(key, start, stage) else "within"
            yield (
                f"The mean score from {critic} went from {before:.3g} to {after:.3g}, {noise} "
                "sampling noise."
            )
    yield from _side_effects(name, stage, start)


def _against_temperature(name: str, stage: Result, baseline: str, start: Result) -> str:
    unsure = f"Cannot tell whether {name} beat lowering the temperature"
    metrics, axes = stage["metrics"], trade_off_of(stage["metrics"])
    if axes is None:
        return f"{unsure}: that takes the metrics bleu and self_bleu, or oracle_nll and perplexity."
    found = place(metrics, stage.get("errors", {}), start.get("temperatures", []), axes)
    if found is None:
        return f"{unsure}: {baseline} was not measured at three or more `evaluation.temperatures`."
    if stage["texts"] < LEAST_TEXTS:
        return f"{unsure}: {stage['texts']} samples are too few. Raise `evaluation.samples`."
    facts = (
        f"its {axes.quality} is {metrics[axes.quality]:.3f} at {axes.sameness} "
        f"{metrics[axes.sameness]:.3f}, and {baseline} gives {found.expected:.3f} at temperature "
        f"{found.temperature:.2f}"
    )
    margin = STANDARD_ERRORS * found.error
    kept, best = start["metrics"].get("nll", 0), start["best_nll"]
    if found.gain > margin and kept > best + OVERFITTED:
        return (
            f"{unsure}: {facts}. But {baseline} is an easy mark, overfitted to a held-out NLL of "
            f"{kept:.2f} from {best:.2f} at its best. Compare with `keep: best`."
        )
    if found.gain > margin and found.beyond != "less varied":
        return (
            f"The stage {name} beat lowering the temperature, beyond sampling noise: {facts} with "
            f"{'less' if found.beyond else 'equal'} diversity."
        )
    if found.gain < -margin and found.beyond != "more varied":
        return (
            f"The stage {name} did worse than lowering the temperature: {facts} with no less "
            "diversity."
        )
    if found.beyond and abs(found.gain) > margin:
        return (
            f"{unsure}: it is {found.beyond} than {baseline} at any temperature measured; {facts}."
        )
    return f"{unsure}: {facts}. The difference is within sampling noise (±{margin:.3f})."


def _search(name: str, stage: Result) -> str:
    control = stage.get("control")
    if "fitness" not in stage["metrics"]:
        return f"Cannot tell whether {name} beat best-of-N: none of its texts has a fitness."
    if stage.get("critics_learned"):
        return (
            f"Cannot tell whether {name} beat best-of-N: a discriminator learned to spot its "
            "texts, so fresh samples are no fair match. Put it under `freeze`, or sweep with "
            "--controls."
        )
    if not control:
        return (
            f"Cannot tell whether {name} beat best-of-N: it has no control. For a `genetic` stage, "
            "set `control: true`."
        )
    places, wins = control["places"], control["wins"]
    facts = (
        f"it has {wins:.0f} of the best {places} texts of both, after {stage['critic_calls']:,} "
        "calls "
        f"against {control['critic_calls']:,}. Its best fitness is "
        f"{control['search_best_fitness']:.3g} "
        f"against {control['best_fitness']:.3g}, and its mean {stage['metrics']['fitness']:.3g} "
        "against "
        f"{control['fitness']:.3g}"
    )
    # Were the search no better than sampling, each top place would be a coin's toss.
    lead = (wins - places / 2) / math.sqrt(places / 4)
    if lead > STANDARD_ERRORS:
        return (
            f"The stage {name} beat best-of-N, beyond sampling noise: {facts}. That shows it "
            "pleases the "
            "critics, not that its texts are good."
        )
    if lead < -STANDARD_ERRORS:
        return f"The stage {name} did worse than best-of-N: {facts}."
    return f"Cannot tell {name} from best-of-N, within sampling noise: {facts}."


def _side_effects(name: str, stage: Result, start: Result) -> Iterator[str]:
    now, then = stage["metrics"], start["metrics"]
    equal = 0.8 <= stage["texts"] / start["texts"] <= 1.25  # distinct falls with the count
    if equal and now.get("distinct_2", 1) < 0.8 * then.get("distinct_2", 0):
        yield (
            f"The stage {name} lost variety: distinct_2 fell from {then['distinct_2']:.2f} to "
            f"{now['distinct_2']:.2f}."
        )
    if now.get("novelty", 1) < then.get("novelty", 0) - 0.1 and _differs("novelty", start, stage):
        yield (
            f"The stage {name} copies more: {1 - now['novelty']:.0%} of its texts are training "
            "texts, up "
            f"from {1 - then['novelty']:.0%}."
        )


def _differs(key: str, first: Result, second: Result) -> bool:
    noise = math.hypot(*(each.get("errors", {}).get(key, math.inf) for each in (first, second)))
    return bool(abs(first["metrics"][key] - second["metrics"][key]) > STANDARD_ERRORS * noise)
