"""Several goals at once."""

from collections.abc import Mapping

import numpy as np

import sparring
from sparring_plugins.fitness.weighted import Sum


class Pareto(Sum):
    """Each critic is an objective of its own, and `genetic` keeps the best trade-offs by NSGA-II.

    The value is that of `sum`. It orders the winners, and serves strategies that need one number.
    A critic with a negative weight is minimised.
    """

    has_objectives = True

    def combine(
        self, scores: Mapping[str, sparring.Scores], count: int, rng: sparring.Stream
    ) -> sparring.Merit:
        merit = super().combine(scores, count, rng)
        columns = [
            np.sign(weight) * (each.values if each.logits is None else each.logits)
            for name, weight in self.weighted(scores).items()
            for each in [scores[name]]
        ]
        return sparring.Merit(merit.value, merit.log_weight, np.stack(columns, 1))
