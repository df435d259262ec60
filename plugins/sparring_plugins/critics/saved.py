"""A critic from an earlier run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from torch import Tensor

import sparring


class Saved(sparring.Critic):
    """A critic from an earlier run, frozen. It is copied in, so that run may then be deleted."""

    class Options(sparring.Options):
        run: sparring.InputFile
        """The earlier run's folder."""
        critic: str | None = None
        """Its name there. Needed only if that run had several."""
        stage: str | None = None
        """Take it as this stage left it. By default, as the last one did."""

    options: Options
    registry: ClassVar[sparring.Registry]

    @classmethod
    def variant(cls, options: Options, registry: sparring.Registry) -> type[Any]:
        return type(cls.__name__, (cls,), {"registry": registry})

    @classmethod
    def fetch(cls, options: Options) -> None:
        cls._export(options)

    @classmethod
    def _export(cls, options: Options) -> dict[str, Any]:
        run = sparring.Run(options.run.path, cls.registry, "cpu")
        return run.export_critic(options.critic, options.stage)

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.load_state_dict(self._export(self.options))

    def score(self, samples: sparring.Samples) -> Any:
        self.inner.account = self.account
        return self.inner.score(samples)

    def logits(self, samples: sparring.Samples) -> Tensor:
        return self.inner.logits(samples)

    def remarks(self, samples: sparring.Samples) -> list[str | None]:
        return self.inner.remarks(samples)

    def export(self, folder: Path) -> None:
        if not isinstance(self.inner, sparring.Exports):
            raise sparring.UsageError("The critic that was saved is not a transformers model.")
        self.inner.export(folder)

    def describe(self) -> dict[str, Any]:
        return self.inner.describe()

    def state_dict(self) -> dict[str, Any]:
        return self.part

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.part = dict(state)
        self.inner: sparring.Critic = sparring.rebuild("critics", state, self.registry, self.device)
        self.inner.load_state_dict(state["model"]["critic"])
        self.discriminates, self.ignores_length = (
            self.inner.discriminates,
            self.inner.ignores_length,
        )
        self.texts_at_once, self.concurrency = self.inner.texts_at_once, self.inner.concurrency
