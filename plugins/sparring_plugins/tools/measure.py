"""`sparring measure`."""

import click

import sparring


@click.command()
@click.argument("file")
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--references", required=True, metavar="FILE", help="Real texts to compare with.")
@click.option(
    "--metric", "metrics", multiple=True, metavar="NAME", help="Give only this. May be repeated."
)
@sparring.parameters.plugins
def measure(
    file: str,
    overrides: tuple[str, ...],
    references: str,
    metrics: tuple[str, ...],
    plugins: tuple[str, ...],
) -> None:
    """Print BLEU, self-BLEU and other metrics of anyone's texts, as JSON.

    Both files are read as a corpus is. `data.text=NAME` names their column, and
    `tokenizer.lowercase=true` ignores case.
    """
    chosen = {"metrics": metrics} if metrics else {}
    sparring.print_json(sparring.measure(file, references, overrides, plugins=plugins, **chosen))
