"""python -m benchmarks.polish RUN [--guided N] [--beside RUN]...

Places a finished run of `polish` against its own temperature curve: as it samples, when guided, and
beside other runs on the same corpus, such as one of `finetune`. All are measured as that run was.
"""

import time

import click

import sparring
from benchmarks.clock import header, row
from sparring.training.evaluation import measured_by
from sparring_plugins.tools.report.curve import TradeOff, place

AXES = TradeOff("judge_nll", "self_bleu_4", -1), TradeOff("bleu_4", "self_bleu_4", 1)


def measured(run, texts):
    recipe, generator = run.recipe(), run.generator()
    source = recipe.settings.data.build()
    data = sparring.Dataset(source, source.load(), generator.tokenizer)
    samples, rng = sparring.Samples(texts), sparring.Stream(0)
    metrics = [each.build() for each in recipe.metrics if not each.component.of_generator]
    evidence = sparring.Evidence(samples, generator, data, "valid", 1.0, rng)
    return measured_by(metrics, evidence, len(texts), test=False)


def written(run, count, guided=1):
    """So many texts, how many it writes in a second, and its millions of weights."""
    generator, start = run.generator(), time.perf_counter()
    if guided > 1:
        texts = run.sample(count, seed=0, guided=guided)
    else:
        texts = generator.sample(count, sparring.Stream(0)).whole_sentences().texts
    speed = count / (time.perf_counter() - start)
    return texts, f"{speed:,.0f}", f"{sum(p.numel() for p in generator.parameters()) / 1e6:.1f}"


@click.command(help=__doc__)
@click.argument("folder")
@click.option("--guided", type=int)
@click.option("--beside", multiple=True)
def main(folder, guided, beside):
    run = sparring.load(folder)
    first, last = run.summary["stages"].values()

    def show(name, figures, *cost):
        gains = (place(figures, {}, first["temperatures"], axes) for axes in AXES)
        nll = (figures.get(key) for key in ("nll", "test/nll"))
        row(
            name,
            *(f"{each.gain:+.3f}{'*' if each.beyond else ''}" for each in gains),
            *(f"{figures[key]:.3f}" for key in ("judge_nll", "self_bleu_4", "novelty", "length")),
            *(f"{each:.3f}" if each else "" for each in nll),
            *cost,
        )

    header(
        *("Texts", "Judge's gain", "BLEU-4 gain", "Judge", "Self-BLEU-4", "Novelty", "Length"),
        *("Valid NLL", "Test NLL", "Texts a second", "Million weights"),
    )
    show("MLE", first["metrics"])
    show("Real", first["metrics"] | {"nll": None, "test/nll": None} | first["real"]["metrics"])
    show("Polished", last["metrics"], *written(run, last["texts"])[1:])
    others = [(f"Guided {guided}", run, guided)] if guided else []
    for name, other, among in others + [(each, sparring.load(each), 1) for each in beside]:
        texts, *cost = written(other, last["texts"], among)
        show(name, measured(run, texts), *cost)
    print("* beyond the ends of the curve")


if __name__ == "__main__":
    main()
