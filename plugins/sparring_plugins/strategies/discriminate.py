"""Pretraining a discriminator as a stage of its own."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveInt

import sparring

TEXTS_CHECKED = 1000


class Discriminate(sparring.Strategy):
    """Only the discriminators learn: a step is their `rounds`. The generator does not change.

    Unlike `pretrain_rounds`, a stage shows its progress, is saved as it goes, and can be shared
    between runs with `--from`.
    """

    class Options(sparring.Options):
        until: Annotated[float, Field(gt=0.5, le=1)] | None = None
        """Stop once each is so accurate on training texts and new samples."""
        check_every: PositiveInt = 100
        """The steps between checks of `until`."""

    saved = ("reached",)
    reached = False

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        if not any(
            issubclass(each.component, sparring.Discriminator) for each in mix.critics.values()
        ):
            raise sparring.UsageError("needs a discriminator, such as `critics: {real: cnn}`.")

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        if self.options.until and self.stage.step % self.options.check_every == 0:
            real = self.stage.data.rewritten("train").draw(TEXTS_CHECKED, rng.numpy)
            sides = real, self.generator.sample(len(real), rng)
            of_real, of_generated = (self._taken_for_real(each, rng) for each in sides)
            self.reached = bool(((of_real + 1 - of_generated) / 2).min() >= self.options.until)
        return {}

    @property
    def done(self) -> bool:
        return self.reached

    def finish(self) -> Mapping[str, Any]:
        return {"generator_unchanged": True}

    def _taken_for_real(self, texts: sparring.Samples, rng: sparring.Stream) -> np.ndarray:
        scores = self.judge.scorecard(texts, rng, "strategy").scores
        chances = (scores[name].sign * scores[name].values for name in self.judge.discriminators)
        return np.array([np.mean(each[np.isfinite(each)] > 0.5) for each in chances])
