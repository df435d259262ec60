"""Rewards that say nothing about a text. A gain that these match is not the critics' doing."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

import sparring


class Constant(sparring.Fitness):
    """A control: every text is worth 1, and no critic is asked."""

    needs_critics = False

    @classmethod
    def varies(cls, options: sparring.Options) -> bool:
        return False

    def combine(
        self, scores: Mapping[str, sparring.Scores], count: int, rng: sparring.Stream
    ) -> sparring.Merit:
        return sparring.Merit(np.ones(count), np.zeros(count))


class Shuffled(sparring.Fitness):
    """A control: the real fitness values, dealt to the batch's texts at random."""

    class Options(sparring.Options):
        of: Annotated[sparring.Choice, sparring.Part("fitness")] = sparring.default_choice("sum")
        """The fitness whose values are shuffled."""

    options: Options
    saved = ("inner",)

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.inner: sparring.Fitness = options.of.build()
        self.has_objectives = self.inner.has_objectives

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        options.of.component.check(options.of.options, mix)

    @classmethod
    def direction(cls, options: Options, critic: str) -> int:
        return int(options.of.component.direction(options.of.options, critic))

    @classmethod
    def varies(cls, options: Options) -> bool:
        return bool(options.of.component.varies(options.of.options))

    def combine(
        self, scores: Mapping[str, sparring.Scores], count: int, rng: sparring.Stream
    ) -> sparring.Merit:
        merit, order = self.inner.combine(scores, count, rng), rng.numpy.permutation(count)
        objectives = None if merit.objectives is None else merit.objectives[order]
        return sparring.Merit(merit.value[order], merit.log_weight[order], objectives)
