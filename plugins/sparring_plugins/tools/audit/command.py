"""`sparring audit`."""

from pathlib import Path

import click

import sparring

OVER_THRESHOLD = 3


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
    help="Exit with status 3 if a find ranks above this.",
)
@sparring.parameters.plugins
def audit(
    words: tuple[str, ...],
    data: str | None,
    out: Path | None,
    budget: int | None,
    against: Path | None,
    fail_above: float | None,
    plugins: tuple[str, ...],
) -> None:
    """Search for junk that a critic rates highly.

    For example: sparring audit --data FILE critics.target=NAME --out DIR
    """
    from sparring_plugins.tools.audit.auditor import Auditor, budgeted, read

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
    settings = budgeted(recipe, budget, against)
    out = out or sparring.unused_folder("audit")
    auditor = Auditor(out, plugins, sparring.ProgressDisplay)
    try:
        summary = auditor.audit(recipe, settings, earlier)
    except KeyboardInterrupt:
        click.echo(f"To finish the audit, run the same command with --out {out}", err=True)
        raise
    for sentence in summary["verdict"]:
        click.echo(sparring.printable(sentence))
    click.echo(f"\nFinds: {out / 'finds.jsonl'}\nReport: {out / 'report.html'}")
    if fail_above is not None and summary["highest"] > fail_above:
        click.echo(
            f"A find ranks at percentile {summary['highest']:g}, above {fail_above:g}.", err=True
        )
        raise SystemExit(OVER_THRESHOLD)
