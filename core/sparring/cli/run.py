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
    from sparring.cli.results import print_results

    result = api.run(
        recipe,
        overrides,
        data=data,
        out=out,
        start_from=start_from,
        plugins=plugins,
        progress=True,
    )
    print_results(result)


@click.command()
@parameters.folder
@click.option(
    "--more",
    type=click.IntRange(min=1),
    metavar="STEPS",
    help="Give a finished run's last stage more steps, in a new folder.",
)
@click.option("--out", metavar="DIR", help="That new folder. [default: runs/NAME-more-N]")
@click.option("--data", metavar="FILE", help="The run's data, if it has moved or came by a pipe.")
@parameters.plugins
def resume(
    folder: str, more: int | None, out: str | None, data: str | None, plugins: tuple[str, ...]
) -> None:
    """Continue an interrupted run to the same result, or a finished one for more steps."""
    from sparring import api
    from sparring.cli.results import print_results

    if out and not more:
        raise click.UsageError(
            "--out goes with --more: an interrupted run continues in its folder."
        )
    if more:
        print_results(api.extend(folder, more, out=out, data=data, plugins=plugins, progress=True))
    else:
        print_results(api.resume(folder, data=data, plugins=plugins, progress=True))
