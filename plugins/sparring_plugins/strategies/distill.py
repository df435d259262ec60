"""Teaches the generator what a search found."""

import math
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

import sparring
from sparring_plugins.strategies.imitation import Imitation, ImitationOptions


class Distill(Imitation):
    """The generator learns the fittest texts of the latest search. A step is one batch."""

    class Options(ImitationOptions):
        top: Annotated[float, Field(gt=0, le=1)] = 0.5
        """The share of the population to learn from, less any text that has no fitness."""

    options: Options
    uses_critics = False
    default_limit = {"steps": 30}

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        super().check(options, mix)
        if not any(each.component.searches for each in mix.earlier):
            raise sparring.UsageError("needs a population: put a `genetic` stage before it.")

    def setup(self) -> None:
        super().setup()
        population, winners = self.stage.population, self.stage.winners
        if population is None or winners == 0:
            raise sparring.RunError(
                "There is nothing to distill: no search has kept a text that has a fitness."
            )
        rows = range(math.ceil(self.options.top * len(population)))[:winners]
        self.texts = self.stage.data.to_base(population.take(rows))

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        return {"loss": self.learn(self.loss_on(self.texts, rng), rng)}
