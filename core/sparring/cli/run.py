"""`sparring run` and `sparring resume`."""

import click

from sparring.cli.parameters import parameters


@click.command()
@parameters.recipe
@parameters.overrides
@parameters.data
@click.option("--out", metavar="DIR", help="A new folder for the run. [default: runs/RECIPE-N]")
@click.option(
    "--from",
    "start_from",
    metavar="RUN:STAGE",
    help="Copy in an earlier run up to this stage. Seed, data and settings so far must match.",
)
@parameters.plugins
def run(
    recipe: str,
    overrides: tuple[str, ...],
    data: str | None,
    out: str | None,
    start_from: str | None,
    plugins: tuple[str, ...],
) -> None:
    """Run a recipe, given by name or path."""
    from sparring import api
    from sparring.cli.progress import ProgressDisplay
    from sparring.cli.results import print_results

    result = api.run(
        recipe,
        overrides,
        data=data,
        out=out,
        start_from=start_from,
        plugins=plugins,
        observers=[ProgressDisplay()],
    )
    print_results(result)


@click.command()
@parameters.folder
@parameters.plugins
def resume(folder: str, plugins: tuple[str, ...]) -> None:
    """Continue an interrupted run to the same result."""
    from sparring import api
    from sparring.cli.progress import ProgressDisplay
    from sparring.cli.results import print_results

    print_results(api.resume(folder, plugins=plugins, observers=[ProgressDisplay()]))
