"""A tiny recipe with one component on trial in it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from sparring import api
from sparring.data.examples import Example
from sparring.data.samples import Samples
from sparring.data.tokens import Tokens
from sparring.interfaces.critic import Critic
from sparring.interfaces.data import DataSource
from sparring.interfaces.generator import Counts, Trainable
from sparring.interfaces.hooks import hookimpl
from sparring.interfaces.operator import Crossover, Mutation, Selection, Survival
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.recipes.recipe import Recipe
from sparring.recipes.registry import Registry
from sparring.runs import state
from sparring.runs.run import Run
from sparring.training.loading import Corpora, Loader
from sparring.training.models import Models

_PARTS = (
    ("The", "A", "One old", "That quiet"),
    ("cat", "dog", "fox", "owl"),
    ("sleeps", "runs", "hides"),
    ("here.", "by the gate.", "under a tree.", "all day, and all night."),
)


class ConformanceError(AssertionError):
    """A component broke one of its interface's rules."""


def require(holds: Any, complaint: str) -> None:
    if not holds:
        raise ConformanceError(complaint)


def sampled(models: Models, count: int, **options: Any) -> Samples:
    with seeded_globals(Stream(0), models.device):
        return models.generator.sample(count, Stream(0), **options)


class _Sentences(DataSource):
    """Short sentences, labelled with their number of words."""

    def read(self) -> list[Example]:
        texts = map(" ".join, itertools.product(*_PARTS))
        return [Example(text, len(text.split())) for text in texts]


def _critic_of(function: Callable[[str], float]) -> type[Critic]:
    """It scores texts with the function, and advises on tokens with it too."""

    def advice(self: Critic, samples: Samples, tokens: Tokens) -> torch.Tensor:
        spelled = (tokens.tokenizer.decode([each]) for each in range(tokens.tokenizer.outputs))
        return torch.tensor(list(map(function, spelled))).expand(int(tokens.predicted.sum()), -1)

    return type("Trial", (Critic.of(function),), {"advice": advice})


class _Parts:
    @hookimpl
    def sparring_data(self) -> dict[str, Any]:
        return {"trial_sentences": _Sentences}

    @hookimpl
    def sparring_critics(self) -> dict[str, Any]:
        return {
            "trial_vowels": _critic_of(
                lambda text: sum(map(text.count, "aeiou")) / (len(text) + 1)
            ),
            "trial_owls": _critic_of(lambda text: float("owl" in text)),
        }


class Trial:
    def __init__(
        self,
        kind: str,
        choice: str | Mapping[str, Any],
        overrides: Mapping[str, Any],
        plugins: Sequence[Any],
        folder: Path,
    ) -> None:
        self.overrides, self.plugins, self.folder = overrides, [*plugins, _Parts()], folder
        own = {"use": choice} if isinstance(choice, str) else dict(choice)
        self.entry = Registry(self.plugins).find(kind, own["use"])
        component = self.entry.value
        search: dict[str, Any] = {"use": "genetic", "steps": 3, "population": 8}
        self.data: dict[str, Any] = {
            "device": "cpu",
            "data": "trial_sentences",
            "tokenizer": {"use": "word", "max_length": 16},
            "generator": {"use": "markov"},
            "critics": {"critic": {"use": "trial_vowels"}},
            "stages": {"pretrain": {"use": "mle", "steps": 3}, "evolve": search},
            "metrics": [],
            "evaluation": {"samples": 8, "temperatures": []},
        }
        if kind == "generators" and not issubclass(component, (Trainable, Counts)):
            del self.data["stages"]["pretrain"]
        if kind == "strategies":
            self.data["stages"]["tried"] = {"steps": 3, "batch_size": 8} | own
        elif kind == "operators":
            roles = (Selection, Crossover, Mutation, Survival)
            search |= {role.__name__.lower(): own for role in roles if issubclass(component, role)}
        elif kind == "wrappers":
            self.data["generator"][own.pop("use")] = own
        elif kind == "critics":
            self.data["critics"] = {"critic": {"retries": 0} | own}
        elif kind in ("metrics", "observers"):
            self.data[kind] = [own]
        else:
            self.data[{"tokenizers": "tokenizer", "generators": "generator"}.get(kind, kind)] = own

    def recipe(self) -> Recipe:
        return api.check(self.data, self.overrides, plugins=self.plugins, read=False)

    def models(self) -> Models:
        """The recipe's models, fitted and untrained."""
        models = Models(Loader(Corpora(self.recipe())))
        models.fit_generator()
        models.fit_critics(lambda task: None)
        return models

    def reloaded(self, models: Models) -> Models:
        """A second copy that has only what a checkpoint holds."""
        parts, copy = models.state_dict(), Models(Loader(Corpora(self.recipe())))
        copy.load(lambda name, device: state.decode(*state.encode(parts[name], device), device))
        return copy

    def run(self, name: str, changes: Mapping[str, Any] = {}, **options: Any) -> Run:
        overrides = {**changes, **self.overrides}
        return api.run(
            self.data, overrides, out=self.folder / name, plugins=self.plugins, **options
        )
