"""Parameters that several commands take, for plugins' commands too."""

import click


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
