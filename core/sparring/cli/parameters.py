"""Parameters that several commands take, for plugins' commands too."""

from typing import TYPE_CHECKING

import click

from sparring.runs.terminal import printable

if TYPE_CHECKING:
    from sparring.runs.run import Run


class parameters:
    """Each is a decorator."""

    recipe = click.argument("recipe")
    overrides = click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
    folder = click.argument("folder", metavar="DIR")
    data = click.option("--data", metavar="FILE", help="Train on this file instead.")
    stage = click.option("--stage", metavar="NAME", help="Use the models as this stage left them.")
    plugins = click.option(
        "--plugin",
        "plugins",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False),
        help="Load this Python file as a plugin. May be repeated.",
    )


def open_run(folder: str, plugins: tuple[str, ...]) -> "Run":
    """Open a run, and say so if a plugin has changed under it."""
    from sparring.api import load

    run = load(folder, plugins=plugins)
    for change in run.changed_plugins():
        click.echo(printable(change), err=True)
    return run
