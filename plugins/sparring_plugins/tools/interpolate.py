"""`sparring interpolate`."""

import click

import sparring


@click.command()
@sparring.parameters.folder
@click.argument("first")
@click.argument("second")
@click.option("-n", "steps", type=click.IntRange(min=2), default=7, help="How many. [default: 7]")
@sparring.parameters.stage
@sparring.parameters.plugins
def interpolate(
    folder: str, first: str, second: str, steps: int, stage: str | None, plugins: tuple[str, ...]
) -> None:
    """Print texts along the line between two texts, in a VAE's latent space."""
    generator = sparring.load(folder, plugins=plugins).generator(stage).base
    if not hasattr(generator, "interpolate"):
        raise sparring.UsageError(f"The generator of {folder} has no latent space. `fnet_vae` has.")
    for text in generator.interpolate(first, second, steps):
        click.echo(sparring.printable(text))
