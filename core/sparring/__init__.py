"""Adversarial and evolutionary text generation: generators write, critics judge.

The names in `__all__` are the public API. Each is imported on first use, so that commands that
need no torch start without it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparring.api import check as check
    from sparring.api import load as load
    from sparring.api import resume as resume
    from sparring.api import run as run
    from sparring.cli.parameters import parameters as parameters
    from sparring.cli.progress import ProgressDisplay as ProgressDisplay
    from sparring.cli.terminal import printable as printable
    from sparring.corpus import Corpus as Corpus
    from sparring.dataset import Dataset as Dataset
    from sparring.decoding import Decoder as Decoder
    from sparring.decoding import StepwiseGenerator as StepwiseGenerator
    from sparring.errors import RunError as RunError
    from sparring.errors import SparringError as SparringError
    from sparring.errors import UsageError as UsageError
    from sparring.errors import suggest as suggest
    from sparring.examples import Example as Example
    from sparring.examples import Examples as Examples
    from sparring.files import InputFile as InputFile
    from sparring.files import digest as digest
    from sparring.hooks import hookimpl as hookimpl
    from sparring.inheritance import lineage as lineage
    from sparring.interfaces.component import Component as Component
    from sparring.interfaces.critic import Critic as Critic
    from sparring.interfaces.critic import Discriminator as Discriminator
    from sparring.interfaces.critic import DiscriminatorOptions as DiscriminatorOptions
    from sparring.interfaces.data import DataSource as DataSource
    from sparring.interfaces.data import Share as Share
    from sparring.interfaces.data import SplitOptions as SplitOptions
    from sparring.interfaces.fitness import Fitness as Fitness
    from sparring.interfaces.fitness import Merit as Merit
    from sparring.interfaces.fitness import Scores as Scores
    from sparring.interfaces.generator import Continues as Continues
    from sparring.interfaces.generator import Counts as Counts
    from sparring.interfaces.generator import Exhibits as Exhibits
    from sparring.interfaces.generator import Generator as Generator
    from sparring.interfaces.generator import Likelihood as Likelihood
    from sparring.interfaces.generator import Policy as Policy
    from sparring.interfaces.generator import Trainable as Trainable
    from sparring.interfaces.metric import Estimate as Estimate
    from sparring.interfaces.metric import Evidence as Evidence
    from sparring.interfaces.metric import Metric as Metric
    from sparring.interfaces.observer import Observer as Observer
    from sparring.interfaces.operator import Contender as Contender
    from sparring.interfaces.operator import Crossover as Crossover
    from sparring.interfaces.operator import Genome as Genome
    from sparring.interfaces.operator import Mutation as Mutation
    from sparring.interfaces.operator import Operator as Operator
    from sparring.interfaces.operator import Selection as Selection
    from sparring.interfaces.operator import Survival as Survival
    from sparring.interfaces.strategy import Stage as Stage
    from sparring.interfaces.strategy import Strategy as Strategy
    from sparring.interfaces.strategy import descend as descend
    from sparring.interfaces.tokenizer import Tokenizer as Tokenizer
    from sparring.interfaces.tokenizer import VocabularyOptions as VocabularyOptions
    from sparring.interfaces.tokenizer import VocabularyTokenizer as VocabularyTokenizer
    from sparring.judge import Judge as Judge
    from sparring.options import Choice as Choice
    from sparring.options import CriticNames as CriticNames
    from sparring.options import FolderOrName as FolderOrName
    from sparring.options import Options as Options
    from sparring.options import Part as Part
    from sparring.options import as_data as as_data
    from sparring.options import default_choice as default_choice
    from sparring.options import find as find
    from sparring.portable import rebuild as rebuild
    from sparring.recipes.mix import Mix as Mix
    from sparring.recipes.recipe import Recipe as Recipe
    from sparring.registry import Registry as Registry
    from sparring.samples import Samples as Samples
    from sparring.samples import Tokens as Tokens
    from sparring.saved_run import Run as Run
    from sparring.sentences import join_sentences as join_sentences
    from sparring.sentences import split_sentences as split_sentences
    from sparring.sentences import with_space as with_space
    from sparring.streams import Stream as Stream

_EXPORTS = {
    "api": "check load resume run",
    "corpus": "Corpus",
    "dataset": "Dataset",
    "decoding": "Decoder StepwiseGenerator",
    "errors": "RunError SparringError UsageError suggest",
    "files": "InputFile digest",
    "hooks": "hookimpl",
    "interfaces.component": "Component",
    "interfaces.critic": "Critic Discriminator DiscriminatorOptions",
    "interfaces.data": "DataSource Share SplitOptions",
    "interfaces.fitness": "Fitness Merit Scores",
    "interfaces.generator": "Continues Counts Exhibits Generator Likelihood Policy Trainable",
    "interfaces.metric": "Estimate Evidence Metric",
    "interfaces.observer": "Observer",
    "interfaces.operator": "Contender Crossover Genome Mutation Operator Selection Survival",
    "interfaces.strategy": "Stage Strategy descend",
    "interfaces.tokenizer": "Tokenizer VocabularyOptions VocabularyTokenizer",
    "judge": "Judge",
    "options": "Choice CriticNames FolderOrName Options Part as_data default_choice find",
    "recipes.mix": "Mix",
    "recipes.recipe": "Recipe",
    "samples": "Samples Tokens",
    "saved_run": "Run",
    "sentences": "join_sentences split_sentences with_space",
    "streams": "Stream",
    "examples": "Example Examples",
    "portable": "rebuild",
    "registry": "Registry",
    "inheritance": "lineage",
    "cli.terminal": "printable",
    "cli.parameters": "parameters",
    "cli.progress": "ProgressDisplay",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

__all__ = sorted(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'sparring' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"sparring.{_MODULES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
