"""Builds a recipe's generator and critics, each with its data and tokenizer."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

import torch

from sparring.dataset import Dataset
from sparring.errors import UsageError
from sparring.interfaces.generator import Generator
from sparring.options import Choice, as_data
from sparring.panel import Seat
from sparring.recipes.recipe import Cast, Recipe
from sparring.samples import Samples
from sparring.streams import Stream, seeded_globals


def pick_device(name: str) -> torch.device:
    """The device that a recipe's `device` stands for on this machine."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index = int(name.partition(":")[2] or 0)
    if index >= torch.cuda.device_count():
        raise UsageError(f"There is no GPU {name!r} here. Set device=auto or device=cpu.")
    return torch.device("cuda", index)


def _identity(*choices: Choice) -> str:
    return json.dumps(as_data(choices), sort_keys=True)


class Ensemble:
    """The models of one run. Those with the same data and tokenizer share them."""

    def __init__(self, recipe: Recipe) -> None:
        self.device = pick_device(recipe.settings.device)
        self._recipe = recipe
        self._rng = Stream(recipe.settings.seed, "models")
        self._corpora: dict[str, Any] = {}
        self._datasets: dict[str, Dataset] = {}

        self.data = self._dataset(recipe.generator)
        """The generator's texts."""
        self.generator: Generator = self._build(recipe.generator, "generator")
        self.seats: dict[str, Seat] = {}
        self.views: dict[str, Dataset] = {}
        """Each critic's corpus through the generator's tokenizer: a discriminator's real texts."""
        self._critic_data = {name: self._dataset(cast) for name, cast in recipe.critics.items()}
        for name, cast in recipe.critics.items():
            self.seats[name] = Seat(name, self._build(cast, "critic", name), cast.held_out)
            own = self._critic_data[name]
            shared = own.corpus is self.data.corpus
            self.views[name] = (
                self.data if shared else Dataset(own.source, own.corpus, self.data.tokenizer)
            )

    def fit_generator(self) -> None:
        rng = self._rng.fork("fit generator")
        with seeded_globals(rng, self.device):
            self.generator.fit(self.data, rng)

    def fit_critics(self, announce: Callable[[str], None]) -> None:
        """Fit the critics that are not yet. A discriminator meets the generator as it is now."""
        for name, seat in self.seats.items():
            if seat.real_scale is None:
                announce(f"fitting the critic {name}")
                rng = self._rng.fork("fit critic", name)
                with seeded_globals(rng, self.device):
                    seat.fit(self._critic_data[name], self.views[name], self.forge, rng)

    def forge(self, count: int, rng: Stream) -> Samples:
        return self.generator.sample(count, rng)

    def checksums(self) -> dict[str, str]:
        """A digest of each model's corpus, to notice one that changes between runs."""
        datasets = {f"critic-{name}": data for name, data in self._critic_data.items()}
        return {
            name: d.corpus.checksum for name, d in ({"generator": self.data} | datasets).items()
        }

    def state_dict(self) -> dict[str, Any]:
        """Each model with its tokenizer, so that any one can be opened alone."""

        def part(cast: Cast, model: Any) -> dict[str, Any]:
            state = self._dataset(cast).tokenizer.state_dict()
            tokenizer = {"choice": as_data(cast.tokenizer), "state": state}
            return {"tokenizer": tokenizer, "model": model.state_dict()}

        critics = self._recipe.critics.items()
        parts = {f"critic-{name}": part(cast, self.seats[name]) for name, cast in critics}
        return {"generator": part(self._recipe.generator, self.generator)} | parts

    def load(self, read: Callable[[str], Mapping[str, Any]], *, critics: bool = True) -> None:
        self.generator.load_state_dict(read("generator")["model"])
        for name, seat in self.seats.items() if critics else ():
            seat.load_state_dict(read(f"critic-{name}")["model"])

    def _dataset(self, cast: Cast) -> Dataset:
        corpus_key, key = _identity(cast.data), _identity(cast.data, cast.tokenizer)
        with seeded_globals(Stream("data"), self.device):
            if corpus_key not in self._corpora:
                source = cast.data.build()
                self._corpora[corpus_key] = (source, source.load())
            if key not in self._datasets:
                source, corpus = self._corpora[corpus_key]
                tokenizer = cast.tokenizer.build()
                tokenizer.fit(example.text for example in corpus.train)
                self._datasets[key] = Dataset(source, corpus, tokenizer)
        return self._datasets[key]

    def _build(self, cast: Cast, *role: str) -> Any:
        tokenizer = self._dataset(cast).tokenizer
        with seeded_globals(self._rng.fork(*role), self.device):
            return cast.choice.build(tokenizer, self.device)
