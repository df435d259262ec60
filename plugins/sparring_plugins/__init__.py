"""sparring's built-in components, registered as any other plugin's are.

A hook imports its modules when it is called, so that `sparring --help` imports none of them.
"""

from importlib import import_module
from typing import Any

import sparring


def _classes(package: str, **locations: str) -> dict[str, Any]:
    """Import each `module.Class` of a subpackage, under its name in recipes."""
    paths = {name: location.rsplit(".", 1) for name, location in locations.items()}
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
        auto="auto.Auto",
        bpe="bpe.Bpe",
        char="char.Char",
        pretrained="pretrained.PretrainedTokenizer",
        ids="ids.Ids",
        treebank="treebank.Treebank",
        whitespace="whitespace.Whitespace",
        word="word.Word",
    )


@sparring.hookimpl
def sparring_generators() -> dict[str, Any]:
    return _classes(
        "generators",
        fnet="fnet.FNet",
        fnet_autoencoder="fnet_autoencoder.FNetAutoencoder",
        fnet_vae="fnet_vae.FNetVae",
        hf_lm="hf_lm.HfLanguageModel",
        lstm="lstm.LSTM",
        markov="markov.Markov",
        saved="saved.SavedGenerator",
        uniform="uniform.Uniform",
    ) | _classes("chat", chat="generator.ChatGenerator")


@sparring.hookimpl
def sparring_wrappers() -> dict[str, Any]:
    return _classes("wrappers", sentences="sentences.MultiSentence")


@sparring.hookimpl
def sparring_critics() -> dict[str, Any]:
    return _classes(
        "critics",
        cnn="cnn.CNN",
        fnet="fnet.FNetCritic",
        fluency="likelihood.Fluency",
        hf_classifier="hf_classifier.HfClassifier",
        kmeans="kmeans.KMeans",
        rnn="rnn.RNN",
        rules="rules.Rules",
        saved="saved.Saved",
        teacher="teacher.Teacher",
        tfidf="tfidf.TfidfGrader",
        xlnet="hf_classifier.XLNet",
    ) | _classes("chat", chat="judge.ChatJudge")


@sparring.hookimpl
def sparring_fitness() -> dict[str, Any]:
    return _classes(
        "fitness",
        constant="controls.Constant",
        pareto="pareto.Pareto",
        product="weighted.Product",
        shuffled="controls.Shuffled",
        sum="weighted.Sum",
    )


@sparring.hookimpl
def sparring_strategies() -> dict[str, Any]:
    return _classes(
        "strategies",
        best_of_n="best_of_n.BestOfN",
        discriminate="discriminate.Discriminate",
        distill="distill.Distill",
        genetic="genetic.Genetic",
        maligan="maligan.MaLiGAN",
        mle="mle.MLE",
        reinforce="reinforce.Reinforce",
        replay="replay.Replay",
        coach="coach.Coach",
    ) | _classes(
        "tools.audit",
        confirm="confirm.Confirm",
        explain="explain.Explain",
        probes="probes.Probes",
        transfer="transfer.Transfer",
    )


@sparring.hookimpl
def sparring_operators() -> dict[str, Any]:
    return _classes(
        "operators",
        blend="embedding.Blend",
        borrow="mutation.Borrow",
        crowding="survival.Crowding",
        delete="rearranging.Delete",
        generational="survival.Generational",
        insert="rearranging.Insert",
        neighbour="embedding.Neighbour",
        mention="mutation.Mention",
        nsga2="survival.Nsga2",
        partner_word="mutation.PartnerWord",
        proportional="selection.Proportional",
        resample="mutation.Resample",
        sentences="crossover.Sentences",
        splice="crossover.Splice",
        swap="rearranging.Swap",
        tokens="crossover.TokenRun",
        tournament="selection.Tournament",
    ) | _classes("chat", rewrite="rewrite.Rewrite")


@sparring.hookimpl
def sparring_metrics() -> dict[str, Any]:
    return _classes(
        "metrics",
        bleu="bleu.Bleu",
        distinct="diversity.Distinct",
        elbo="latent.Elbo",
        judge="fluency.Judge",
        length="diversity.Length",
        lm_perplexity="fluency.LmPerplexity",
        novelty="diversity.Novelty",
        oracle_nll="oracle_nll.OracleNLL",
        perplexity="perplexity.Perplexity",
        reconstruction_accuracy="latent.ReconstructionAccuracy",
        self_bleu="bleu.SelfBleu",
    )


@sparring.hookimpl
def sparring_observers() -> dict[str, Any]:
    return _classes(
        "tools.report",
        alarms="alarms.Alarms",
        report="observer.Report",
        tensorboard="tensorboard.TensorBoard",
    ) | _classes("tools.audit", faults="faults.Faults")


@sparring.hookimpl
def sparring_commands() -> dict[str, Any]:
    return _classes(
        "tools",
        sample="sample.sample",
        score="score.score",
        measure="measure.measure",
        export="export.export",
        check="check.check",
        list="catalogue.list_",
        show="catalogue.show",
        new="new.new",
        schema="schema.schema",
        report="report.command.report",
        sweep="sweep.command.sweep",
        audit="audit.command.audit",
        interpolate="interpolate.interpolate",
    )
