"""`sparring score`."""

from pathlib import Path

import click

from sparring.cli.parameters import parameters
from sparring.cli.terminal import open_run, print_json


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

    FILE is read as a corpus is. Its text column is the run's, or else `text`; `data.text=NAME`
    names another, and `data.group=NAME` a column of groups.
    """
    from sparring.recipes.binding import Binder
    from sparring.recipes.layers import override
    from sparring.recipes.nodes import Origin, from_data

    run = open_run(folder, plugins)
    own_column = run.recipe_data()["data"].get("text")
    reading = {
        "use": "file",
        "path": file,
        "text": list(dict.fromkeys([own_column or "text", "text"])),
    }
    tree = override(from_data({"data": reading}, Origin("FILE", Path.cwd())), overrides)
    if tree.value.keys() != {"data"}:
        raise click.UsageError("Only `data.` keys, such as data.text=NAME, apply here.")
    source = Binder(run.registry).choose("data", tree.value["data"], ("data",)).build()
    examples = source.read()
    for reason, count in source.dropped.items():
        click.echo(f"{count:,} not scored: {reason}", err=True)
    texts, groups = [each.text for each in examples], [each.group for each in examples]
    for record in run.score(texts, groups=groups, stage=stage):
        print_json(record)
