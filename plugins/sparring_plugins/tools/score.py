"""`sparring score`."""

from typing import Any

import click

import sparring
from sparring import UsageError, open_run, parameters, print_json


@click.command()
@parameters.folder
@click.argument("file")
@click.argument("overrides", nargs=-1, metavar="[data.KEY=VALUE]...")
@parameters.stage
@parameters.plugins
def score(
    folder: str, file: str, overrides: tuple[str, ...], stage: str | None, plugins: tuple[str, ...]
) -> None:
    """Score a file's texts with a run's critics, as JSON Lines.

    FILE is read as a corpus is. Its text column is the run's, or else `text`, and the run's column
    of groups is used if the file has it. `data.text=NAME` and `data.group=NAME` name others.
    """
    run = open_run(folder, plugins)
    own = run.recipe_data()["data"]
    names = own.get("text") or []
    columns = list(dict.fromkeys([*([names] if isinstance(names, str) else names), "text"]))

    def read(group: str | None) -> tuple[Any, Any]:
        reading = {"use": "file", "path": file, "text": columns, "group": group}
        source = sparring.choose("data", "data", reading, overrides, run.registry).build()
        return source, source.read_every_row()

    try:
        source, examples = read(own.get("group"))
    except UsageError:  # any fault but the missing column is raised again
        source, examples = read(None)
    for reason, count in source.dropped.items():
        click.echo(f"{count:,} not scored: {reason}", err=True)
    filled = [each for each in examples if each.text]
    if len(filled) < len(examples):
        click.echo(f"{len(examples) - len(filled):,} not scored: no text", err=True)
    records = iter(run.score(sparring.Samples.of(filled), stage=stage))
    blank = {"text": "", "scores": dict.fromkeys(run.summary["critics"]), "fitness": None}
    for each in examples:
        print_json(next(records) if each.text else blank)
