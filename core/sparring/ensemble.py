"""Builds a recipe's generator and critics, each with its data and tokenizer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import torch

from sparring.dataset import Dataset
from sparring.errors import UsageError
from sparring.essays import Essayist, EssayTokenizer
from sparring.interfaces.generator import Generator
from sparring.library import Library
from sparring.panel import Seat
from sparring.portable import blueprint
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


class Ensemble:
    """The models of one run."""

    def __init__(self, recipe: Recipe) -> None:
        self.device = pick_device(recipe.settings.device)
        self._recipe = recipe
        self._rng = Stream(recipe.settings.seed, "models")
        self.library = library = Library(recipe)
        self.data = data = library.generator
        """The generator's texts."""
        self.generator: Generator = self._build(recipe.generator, data.lessons, "generator")
        if isinstance(data.tokenizer, EssayTokenizer):
            self.generator = Essayist(self.generator, data.tokenizer)
        self.seats = {
            name: Seat(
                name,
                self._build(cast, library.critics[name], "critic", name),
                held_out=cast.held_out,
                group=library.group,
                forgiving=cast.forgiving,
            )
            for name, cast in recipe.critics.items()
        }

    def fit_generator(self) -> None:
        rng = self._rng.fork("fit generator")
        with seeded_globals(rng, self.device):
            self.generator.fit(self.data, rng)

    def fit_critics(self, announce: Callable[[str], None]) -> None:
        """Fit the critics that are not yet. A discriminator meets the generator as it is now."""
        for name, seat in self.seats.items():
            if seat.real_scale is None:
                announce(f"fitting the critic {name}")
                rng, library = self._rng.fork("fit critic", name), self.library
                with seeded_globals(rng, self.device):
                    seat.fit(library.critics[name], library.views[name], self.forge, rng)

    def forge(self, count: int, rng: Stream) -> Samples:
        return self.generator.sample(count, rng)

    def state_dict(self) -> dict[str, Any]:
        """Each model with its tokenizer, so that any one can be opened alone."""
        cast, library = self._recipe.generator, self.library
        parts = {
            "generator": blueprint(cast.choice, cast.tokenizer, self.generator.base.tokenizer)
            | {"model": self.generator.state_dict(), "sentences": library.sentences}
        }
        for name, seat in self.seats.items():
            choice = self._recipe.critics[name].choice
            parts[f"critic-{name}"] = blueprint(
                choice, library.tokenizers[name], seat.critic.tokenizer
            ) | {"model": seat.state_dict()}
        return parts

    def load(self, read: Callable[[str], Mapping[str, Any]], *, critics: bool = True) -> None:
        self.generator.load_state_dict(read("generator")["model"])
        for name, seat in self.seats.items() if critics else ():
            seat.load_state_dict(read(f"critic-{name}")["model"])

    def _build(self, cast: Cast, data: Dataset, *role: str) -> Any:
        with seeded_globals(self._rng.fork(*role), self.device):
            return cast.choice.build(data.tokenizer, self.device)
