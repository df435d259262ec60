"""`sparring export`."""

import click

from sparring import open_run, parameters


@click.command()
@parameters.folder
@click.argument("out")
@click.option("--critic", metavar="NAME", help="Export this critic, and not the generator.")
@parameters.stage
@parameters.plugins
def export(
    folder: str, out: str, critic: str | None, stage: str | None, plugins: tuple[str, ...]
) -> None:
    """Write a run's pretrained generator or critic as a folder that transformers loads."""
    click.echo(open_run(folder, plugins).export(out, critic=critic, stage=stage))
