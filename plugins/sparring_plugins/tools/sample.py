"""`sparring sample`."""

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
@click.option("--top-k", type=int, metavar="K", help="Draw each token from the K likeliest.")
@click.option(
    "--top-p",
    type=float,
    metavar="P",
    help="Draw each token from the likeliest that together have this probability.",
)
@click.option("--max-length", type=int, metavar="L", help="The most tokens in a text.")
@click.option("--new", is_flag=True, default=None, help="Leave out training texts.")
@click.option("--unique", is_flag=True, default=None, help="Leave out repeats.")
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
    stage: str | None,
    best: bool,
    as_json: bool,
    plugins: tuple[str, ...],
    **flags: Any,
) -> None:
    """Print new texts from a run's generator, one per line."""
    how = {name: value for name, value in flags.items() if value is not None}
    if best and how:
        raise click.UsageError(
            f"--best prints saved texts, and takes no --{min(how).replace('_', '-')}."
        )
    run, count = open_run(folder, plugins), count or (1 if "prompts" in how else 10)
    if "prompts" in how:
        how["prompts"] = _read(how["prompts"], run)
    records = run.best(count, stage=stage) if best else run.draw(count, stage=stage, **how)
    for record in records:
        if as_json:
            print_json(record)
        else:
            click.echo(printable(record["text"]))


def _read(path: str, run: "sparring.Run") -> "sparring.Samples":
    own = run.recipe_data()["data"].get("prompt") or []
    names = [*([own] if isinstance(own, str) else own), "prompt", "messages", "text"]
    source = sparring.file_source(path, run.registry, text=None, prompt=names)
    examples = source.read()
    for line in (*source.notes, *(f"{n:,} left out: {why}" for why, n in source.dropped.items())):
        click.echo(sparring.printable(line), err=True)
    return sparring.Samples.of(examples)
