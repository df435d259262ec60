"""Teaches the generator what a search found."""

import math
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

import sparring
from sparring.kit import PolicyGradient, PolicyOptions


class Distill(PolicyGradient):
    """The generator learns the fittest texts of the latest search. A step is one batch."""

    class Options(PolicyOptions):
        lr: Annotated[float, Field(gt=0)] | None = None
        """Adam's learning rate. By default five times the generator's rate for rewards."""
        top: Annotated[float, Field(gt=0, le=1)] = 0.5
        """The share of the population to learn from."""
        real: Annotated[float, Field(ge=0, lt=1)] = 0.25
        """The weight of a batch of real texts in the loss, which keeps variety."""

    options: Options
    needs = (sparring.Policy, sparring.Trainable)
    uses_critics = False
    default_limit = {"steps": 30}
    pace = 5  # given texts are a steadier signal than rewards

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        super().check(options, mix)
        if not any(each.component.searches for each in mix.earlier):
            raise sparring.UsageError("needs a population: put a `genetic` stage before it.")

    def setup(self) -> None:
        super().setup()
        population = self.stage.population
        if population is None:
            raise sparring.RunError("There is nothing to distill: no search has kept a population.")
        fittest = population.take(range(math.ceil(self.options.top * len(population))))
        self.texts = self.stage.data.to_base(fittest)

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        learner, size, share = self.generator.base, self.stage.batch_size, self.options.real
        found = learner.loss(self.texts.draw(size, rng.numpy), training=True)
        loss = (1 - share) * found
        if share:
            real = self.stage.data.base.encoded("train").draw(size, rng.numpy)
            loss = loss + share * learner.loss(real, training=True)
        self.descend(loss)
        return {"loss": float(found.detach())}
