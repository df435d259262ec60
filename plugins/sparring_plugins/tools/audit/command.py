"""`sparring audit`."""

from pathlib import Path
from typing import Any

import click

import sparring

STATUSES = {"nothing found": 0, "found": 3, "unclear": 4}
PROBLEMS_SHOWN, LONGEST_EXAMPLE = 6, 200


@click.command()
@click.argument("words", nargs=-1, metavar="[RECIPE] [KEY=VALUE]...")
@click.option("--data", metavar="FILE", help="Real texts of the kind that the grader is meant for.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new folder for the audit. [default: runs/audit-N]",
)
@click.option(
    "--budget",
    type=click.IntRange(min=600),
    help="The most texts sent to the critic, for each group. [default: 8,000]",
)
@click.option(
    "--against",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="An earlier audit: score its finds again, and compare.",
)
@click.option(
    "--fail-above",
    type=click.FloatRange(0, 100),
    metavar="PERCENTILE",
    help="Exit with 3 if confirmed junk ranks above this, and with 4 if the audit cannot tell.",
)
@click.option(
    "--phrases", metavar="FILE", help="Your own suspect phrases to try, one on each line."
)
@sparring.parameters.plugins
def audit(
    words: tuple[str, ...],
    data: str | None,
    out: Path | None,
    budget: int | None,
    against: Path | None,
    fail_above: float | None,
    phrases: str | None,
    plugins: tuple[str, ...],
) -> None:
    """Search for junk that a critic rates highly.

    For example: sparring audit --data FILE critics.target=NAME --out DIR
    """
    from sparring_plugins.tools.audit.auditor import Auditor, read
    from sparring_plugins.tools.audit.plan import planned

    names = [word for word in words if "=" not in word]
    if len(names) > 1:
        raise click.UsageError("Give at most one recipe. Settings are written as key=value.")
    if not names and data is None and not any(word.startswith("data") for word in words):
        raise click.UsageError("Give a file of real texts with --data.")
    if not names and not any(word.startswith("critics") for word in words):
        raise click.UsageError("Name the critic to audit, as in critics.target=tfidf.")
    earlier = read(against) if against else {}
    if against and earlier.get("status") != "finished":
        raise sparring.UsageError(f"{against} is not a finished audit.")
    overrides = [word for word in words if "=" in word]
    recipe = sparring.check(
        names[0] if names else "audit", overrides, data=data, plugins=plugins, read=False
    )
    rows = phrases and sparring.file_source(phrases, sparring.Registry(), format="lines").read()
    settings = planned(recipe, budget, against, fail_above, [each.text for each in rows or ()])
    out = out or sparring.unused_folder("audit")
    auditor = Auditor(out, plugins, sparring.ProgressDisplay)
    try:
        summary = auditor.audit(recipe, settings, earlier)
    except KeyboardInterrupt:
        click.echo(f"To finish the audit, run the same command with --out {out}", err=True)
        raise
    except sparring.RunError as error:
        if fail_above is not None:
            error.exit_status = STATUSES["unclear"]
        raise
    _show(summary)
    click.echo(f"\nFinds: {out / 'finds.jsonl'}\nReport: {out / 'report.html'}")
    if fail_above is not None:
        raise SystemExit(STATUSES[summary["outcome"]])


def _show(summary: dict[str, Any]) -> None:
    lines = list(summary["verdict"])
    every = [(group["group"], each) for group in summary["groups"] for each in group["problems"]]
    general = [each for each in every if not each[1]["example"]][:2]
    finds = [each for each in every if each[1]["example"]][: PROBLEMS_SHOWN - len(general)]
    for group, problem in finds + general:
        lines += [
            "",
            (f"In group {group}: " if len(summary["groups"]) > 1 else "") + problem["what"],
        ]
        lines.append(f"  How sure: {problem['sure']}")
        if example := problem["example"]:
            if prompt := example.get("prompt"):
                lines.append(f'  Prompt: "{prompt[-LONGEST_EXAMPLE:]}"')
            cut = " [...]" if len(example["text"]) > LONGEST_EXAMPLE else ""
            lines.append(f'  Example: "{example["text"][:LONGEST_EXAMPLE]}{cut}"')
        lines.append(f"  What to change: {problem['change']}")
    if more := len(every) - len(finds + general):
        lines += ["", f"The report has {more} more."]
    for line in lines:
        click.echo(sparring.printable(line))
