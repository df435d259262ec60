"""`sparring sample`."""

from collections.abc import Iterable
from typing import Any

import click

from sparring import open_run, parameters, print_json, printable


@click.command()
@parameters.folder
@click.option("-n", "count", type=click.IntRange(min=1), default=10, help="How many. [default: 10]")
@click.option("--prompt", help="Begin every text with this. For an autoencoder, the seed text.")
@click.option(
    "--temperature", type=float, help="Lower is less varied, and 0 is greedy. [default: 1]"
)
@parameters.stage
@click.option("--seed", type=int, help="Give the same texts every time.")
@click.option(
    "--guided",
    type=click.IntRange(min=1),
    metavar="N",
    help="Choose each text from N, by the run's critics.",
)
@click.option("--best", is_flag=True, help="Print a search's winners instead of new texts.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
@parameters.plugins
def sample(
    folder: str,
    count: int,
    prompt: str | None,
    temperature: float | None,
    stage: str | None,
    seed: int | None,
    guided: int | None,
    best: bool,
    as_json: bool,
    plugins: tuple[str, ...],
) -> None:
    """Print new texts from a run's generator, one per line."""
    if best and {prompt, temperature, seed, guided} != {None}:
        raise click.UsageError(
            "--best prints saved texts: it takes no prompt, temperature, seed or guiding."
        )
    run = open_run(folder, plugins)
    records: Iterable[dict[str, Any]]
    if best:
        records = run.best(count, stage=stage)
    else:
        temperature = 1.0 if temperature is None else temperature
        texts = run.stream(
            count,
            prompt=prompt or "",
            temperature=temperature,
            stage=stage,
            seed=seed,
            guided=guided or 1,
        )
        records = ({"text": text} for text in texts)
    for record in records:
        if as_json:
            print_json(record)
        else:
            click.echo(printable(record["text"]))
