"""sparring's built-in components, registered as any other plugin's are.

A hook imports its modules when it is called, so that `sparring --help` imports none of them.
"""

from importlib import import_module
from typing import Any

import sparring


def _classes(package: str, **locations: str) -> dict[str, Any]:
    """Import each `module.Class` of a subpackage, under its name in recipes."""
    paths = {name: location.split(".") for name, location in locations.items()}
    return {
        name: getattr(import_module(f"{__name__}.{package}.{module}"), attribute)
        for name, (module, attribute) in paths.items()
    }


@sparring.hookimpl
def sparring_data() -> dict[str, Any]:
    return _classes(
        "data", docstrings="docstrings.Docstrings", file="file.File", oracle="oracle.Oracle"
    )


@sparring.hookimpl
def sparring_tokenizers() -> dict[str, Any]:
    return _classes(
        "tokenizers",
        char="char.Char",
        ids="ids.Ids",
        whitespace="whitespace.Whitespace",
        word="word.Word",
    )


@sparring.hookimpl
def sparring_generators() -> dict[str, Any]:
    return _classes("generators", lstm="lstm.LSTM", markov="markov.Markov")


@sparring.hookimpl
def sparring_critics() -> dict[str, Any]:
    return _classes("critics", cnn="cnn.CNN", kmeans="kmeans.KMeans", rnn="rnn.RNN")


@sparring.hookimpl
def sparring_fitness() -> dict[str, Any]:
    return _classes(
        "fitness",
        constant="controls.Constant",
        product="weighted.Product",
        shuffled="controls.Shuffled",
        sum="weighted.Sum",
    )


@sparring.hookimpl
def sparring_strategies() -> dict[str, Any]:
    return _classes(
        "strategies",
        genetic="genetic.Genetic",
        maligan="maligan.MaLiGAN",
        mle="mle.MLE",
        reinforce="reinforce.Reinforce",
    )


@sparring.hookimpl
def sparring_operators() -> dict[str, Any]:
    return _classes(
        "operators",
        resample="mutation.Resample",
        sentences="crossover.Sentences",
        splice="crossover.Splice",
        tournament="selection.Tournament",
    )


@sparring.hookimpl
def sparring_metrics() -> dict[str, Any]:
    return _classes(
        "metrics",
        bleu="bleu.Bleu",
        distinct="diversity.Distinct",
        novelty="diversity.Novelty",
        oracle_nll="oracle_nll.OracleNLL",
        perplexity="perplexity.Perplexity",
        self_bleu="bleu.SelfBleu",
    )
