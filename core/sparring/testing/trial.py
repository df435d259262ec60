"""A tiny recipe with one component on trial in it."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sparring import api
from sparring.ensemble import Ensemble
from sparring.examples import Example
from sparring.hooks import hookimpl
from sparring.interfaces.critic import Critic
from sparring.interfaces.data import DataSource
from sparring.interfaces.generator import Counts, Trainable
from sparring.interfaces.operator import Crossover, Mutation, Selection, Survival
from sparring.recipes.recipe import Recipe
from sparring.registry import Registry
from sparring.saved_run import Run

_PARTS = (
    ("The", "A", "One old", "That quiet"),
    ("cat", "dog", "fox", "owl"),
    ("sleeps", "runs", "hides"),
    ("here.", "by the gate.", "under a tree.", "all day, and all night."),
)


class _Sentences(DataSource):
    """Short sentences, labelled with their number of words."""

    def read(self) -> list[Example]:
        texts = map(" ".join, itertools.product(*_PARTS))
        return [Example(text, len(text.split())) for text in texts]


class _Parts:
    @hookimpl
    def sparring_data(self) -> dict[str, Any]:
        return {"trial_sentences": _Sentences}

    @hookimpl
    def sparring_critics(self) -> dict[str, Any]:
        return {
            "trial_vowels": Critic.of(lambda text: sum(map(text.count, "aeiou")) / (len(text) + 1))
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
        search: dict[str, Any] = {"use": "genetic", "steps": 3, "population": 8}
        self.data: dict[str, Any] = {
            "device": "cpu",
            "data": "trial_sentences",
            "tokenizer": {"use": "word", "max_length": 16},
            "generator": "markov",
            "critics": {"critic": "trial_vowels"},
            "stages": {"pretrain": {"use": "mle", "steps": 3}, "evolve": search},
            "metrics": [],
            "evaluation": {"samples": 8, "temperatures": []},
        }
        if kind == "generators" and not issubclass(self.entry.value, (Trainable, Counts)):
            del self.data["stages"]["pretrain"]
        if kind == "strategies":
            self.data["stages"]["tried"] = {"steps": 3, "batch_size": 8} | own
        elif kind == "operators":
            roles = {
                Selection: "selection",
                Crossover: "crossover",
                Mutation: "mutation",
                Survival: "survival",
            }
            search |= {
                key: own for role, key in roles.items() if issubclass(self.entry.value, role)
            }
        elif kind == "critics":
            self.data["critics"] = {"critic": own}
        elif kind in ("metrics", "observers"):
            self.data[kind] = [own]
        else:
            self.data[{"tokenizers": "tokenizer", "generators": "generator"}.get(kind, kind)] = own

    def recipe(self) -> Recipe:
        return api.check(self.data, self.overrides, plugins=self.plugins, read=False)

    def ensemble(self) -> Ensemble:
        """The recipe's models, fitted and untrained."""
        ensemble = Ensemble(self.recipe())
        ensemble.fit_generator()
        ensemble.fit_critics(lambda task: None)
        return ensemble

    def run(self, name: str, **options: Any) -> Run:
        return api.run(
            self.data, self.overrides, out=self.folder / name, plugins=self.plugins, **options
        )
