"""`sparring check`."""

import click

import sparring
from sparring import UsageError, parameters, printable


@click.command()
@parameters.recipe
@parameters.overrides
@parameters.data
@parameters.plugins
def check(
    recipe: str, overrides: tuple[str, ...], data: str | None, plugins: tuple[str, ...]
) -> None:
    """Validate a recipe without training, and list missing files."""
    resolved = sparring.check(recipe, overrides, data=data, plugins=plugins, read=False)
    missing = resolved.missing_files()
    for file in missing:
        if file.url:
            click.echo(printable(file.absence()))
    if lacking := [file.absence() for file in missing if not file.url]:
        raise UsageError("\n".join(["The recipe is valid, but it needs these files:", *lacking]))
    if not missing:
        for line in sparring.data_lines(sparring.describe_data(resolved)):
            click.echo(printable(line))
    stages = ", ".join(f"{stage.name} ({stage.strategy.name})" for stage in resolved.stages)
    click.echo(f"The recipe is valid. Stages: {stages}.")
