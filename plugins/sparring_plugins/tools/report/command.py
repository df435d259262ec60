"""`sparring report`."""

from pathlib import Path

import click

import sparring


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page to write. [default: DIR/report.html, or comparison.html for several]",
)
def report(folders: tuple[str, ...], out: Path | None) -> None:
    """Write one HTML page for a run, or to compare several. They need not be finished."""
    from sparring_plugins.tools.report.runs import page
    from sparring_plugins.tools.report.verdict import verdict_of

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("--out must end in .html, so that no other file is overwritten.")
    runs = [sparring.load(folder) for folder in dict.fromkeys(folders)]
    out = out or (runs[0].path / "report.html" if len(runs) == 1 else Path("comparison.html"))
    sparring.write_file(out, page(runs))
    for run in runs:
        for sentence in verdict_of(run):
            click.echo(sparring.printable(f"{run.path}: " * (len(runs) > 1) + sentence))
    click.echo(f"Report: {out}")
