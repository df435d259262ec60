"""`sparring sample`."""

from collections.abc import Iterable
from typing import Any

import click

import sparring
from sparring import open_run, parameters, print_json, printable


@click.command()
@parameters.folder
@click.option(
    "-n",
    "count",
    type=click.IntRange(min=1),
    help="How many. [default: 10, or 1 for each of --prompts]",
)
@click.option(
    "--prompt",
    help="What every text responds to, if the run's data has prompts, or else begins with. "
    "For an autoencoder, the seed text.",
)
@click.option(
    "--prompts",
    metavar="FILE",
    help="A prompt on each line, or in a column as the run's data has them.",
)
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
    count: int | None,
    prompt: str | None,
    prompts: str | None,
    temperature: float | None,
    stage: str | None,
    seed: int | None,
    guided: int | None,
    best: bool,
    as_json: bool,
    plugins: tuple[str, ...],
) -> None:
    """Print new texts from a run's generator, one per line."""
    if best and {prompt, prompts, temperature, seed, guided} != {None}:
        raise click.UsageError(
            "--best prints saved texts: it takes no prompt, temperature, seed or guiding."
        )
    run = open_run(folder, plugins)
    count = count or (1 if prompts else 10)
    records: Iterable[dict[str, Any]]
    if best:
        records = run.best(count, stage=stage)
    else:
        temperature = 1.0 if temperature is None else temperature
        records = run.draw(
            count,
            prompt=prompt or "",
            prompts=_read(prompts, run) if prompts else None,
            temperature=temperature,
            stage=stage,
            seed=seed,
            guided=guided or 1,
        )
    for record in records:
        if as_json:
            print_json(record)
        else:
            click.echo(printable(record["text"]))


def _read(path: str, run: sparring.Run) -> sparring.Samples:
    own = run.recipe_data()["data"].get("prompt") or []
    names = [*([own] if isinstance(own, str) else own), "prompt", "messages", "text"]
    reading = {"use": "file", "path": path, "text": None, "prompt": names}
    source = sparring.choose("data", "data", reading, (), run.registry).build()
    examples = source.read()
    for line in (*source.notes, *(f"{n:,} left out: {why}" for why, n in source.dropped.items())):
        click.echo(sparring.printable(line), err=True)
    return sparring.Samples.of(examples)
