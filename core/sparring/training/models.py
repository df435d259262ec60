"""Builds a recipe's generator and critics, each with its data and tokenizer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from sparring.data.dataset import Dataset
from sparring.errors import UsageError
from sparring.interfaces.critic import plain_loop
from sparring.interfaces.devices import pick_device
from sparring.interfaces.generator import Generator
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.runs.portable import blueprint
from sparring.scoring.scorer import Scorer
from sparring.training.loading import Loader


class Models:
    """The models of one run."""

    def __init__(self, loader: Loader) -> None:
        self.loader, recipe = loader, loader.corpora.recipe
        self.device = device = pick_device(recipe.settings.device)
        self._recipe = recipe
        self._rng = Stream(recipe.settings.seed, "models")
        self.data = loader.generator
        """The generator's texts."""
        with seeded_globals(self._rng.fork("generator"), device):
            self.generator: Generator = recipe.generator.choice.build(
                loader.plain.tokenizer, device
            )
            for choice, data in loader.wrappers:
                self.generator = choice.component.around(
                    choice.options, self.generator, data.tokenizer
                )
        if self.data.corpus.has_prompts:
            prompts = {split: self.data.whole(split).blank() for split in ("train", "valid")}
            self.generator = self.generator.answering(prompts)
        self.scorers: dict[str, Scorer] = {}
        for name, spec in recipe.critics.items():
            with seeded_globals(self._rng.fork("critic", name), device):
                critic = spec.choice.build(loader.critics[name].tokenizer, device)
            self.scorers[name] = Scorer(name, critic, spec.keys, loader.group)
        self._real: dict[str, Dataset] = {}

    def real(self, critic: str) -> Dataset:
        """What a discriminator gets as real texts."""
        if critic not in self._real:
            self._real[critic] = self.generator.comparable(self.loader.as_generator_reads(critic))
        return self._real[critic]

    def fit_generator(self) -> None:
        rng = self._rng.fork("fit generator")
        with seeded_globals(rng, self.device):
            if self.loader.earlier is None:
                self.generator.fit(self.data, rng)
                return
            try:
                self.load(self.loader.earlier.read, critics=False)
            except RuntimeError as error:  # torch's, for weights of another shape
                raise UsageError(
                    "The earlier run's weights do not fit this generator. One with a vector for "
                    "each position needs prompts in both runs' data, or in neither."
                ) from error

    def fit_critics(
        self, begin: Callable[[str], Any], wanted: Callable[[Scorer], bool] = lambda each: True
    ) -> None:
        """Fit those that are not yet. `begin` is told each one's name, and may give its loop.

        A discriminator meets the generator as it is now.
        """
        for name, scorer in self.scorers.items():
            if scorer.real_scale is None and wanted(scorer):
                critic, rng = scorer.critic, self._rng.fork("fit critic", name)
                critic.long_loop = begin(name) or plain_loop
                if critic.needs_generator:
                    critic.meet(self._saved_generator())
                with seeded_globals(rng, self.device):
                    scorer.fit(self.loader.critics[name], self.real, self.generator.sample, rng)
                critic.long_loop = plain_loop

    def state_dict(self) -> dict[str, Any]:
        """Each model with its tokenizer, so that any one can be opened alone."""
        loader, parts = self.loader, {"generator": self._saved_generator()}
        for name, scorer in self.scorers.items():
            choice, tokenizer = self._recipe.critics[name].choice, scorer.critic.tokenizer
            plan = blueprint(choice, loader.tokenizers[name], tokenizer)
            parts[f"critic-{name}"] = plan | {"model": scorer.state_dict()}
        return parts

    def _saved_generator(self) -> dict[str, Any]:
        spec, wrappers = self._recipe.generator, [choice for choice, _ in self.loader.wrappers]
        plan = blueprint(spec.choice, spec.tokenizer, self.loader.plain.tokenizer, wrappers)
        return plan | {"model": self.generator.state_dict()}

    def load(self, read: Callable[[str, Any], Mapping[str, Any]], *, critics: bool = True) -> None:
        self.generator.load_state_dict(read("generator", self.device)["model"])
        if critics:
            for name, scorer in self.scorers.items():
                scorer.load_state_dict(read(f"critic-{name}", self.device)["model"])
