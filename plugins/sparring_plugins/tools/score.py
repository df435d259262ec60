"""`sparring score`."""

from collections import Counter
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
    If the run has prompts, the file must too: `data.prompt=null` scores without them.
    """
    run = open_run(folder, plugins)
    own = run.recipe_data()["data"]
    names = own.get("text") or []
    columns = list(dict.fromkeys([*([names] if isinstance(names, str) else names), "text"]))

    def read(optional: dict[str, Any]) -> tuple[Any, Any]:
        source = sparring.file_source(file, run.registry, overrides, text=columns, **optional)
        return source, source.read_every_row()

    prompts = {"prompt": own.get("prompt") or (own.get("turns") and "prompt")}
    try:
        source, examples = read(prompts | {"group": own.get("group")})
    except UsageError:  # any fault but the missing column is raised again
        source, examples = read(prompts)
    for line in (*source.notes, *(f"{n:,} not scored: {why}" for why, n in source.dropped.items())):
        click.echo(sparring.printable(line), err=True)
    records = run.score(sparring.Samples.of(each for each in examples if each.text), stage=stage)
    remarks = Counter(remark for each in records for remark in each.get("remarks", {}).items())
    for (critic, remark), count in remarks.most_common(10):
        click.echo(
            sparring.printable(f"The critic {critic}, of {count:,} text(s): {remark}."), err=True
        )
    blank = {"text": "", "scores": dict.fromkeys(run.summary["critics"]), "fitness": None}
    scored = iter(records)
    for each in examples:
        print_json(next(scored) if each.text else blank)
