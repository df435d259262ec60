"""The weighted sum and the weighted product."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np

import sparring


class WeightedOptions(sparring.Options):
    weights: Annotated[dict[str, float], sparring.CriticNames()] = {}
    """Each critic's weight. One that is not listed has 1."""


class Weighted(sparring.Fitness):
    options: WeightedOptions

    @classmethod
    def check(cls, options: WeightedOptions, mix: sparring.Mix) -> None:
        if held_out := options.weights.keys() - mix.critics.keys():
            raise sparring.UsageError(f"gives a weight to {min(held_out)!r}, which is held out.")
        if mix.critics and all(options.weights.get(name) == 0 for name in mix.critics):
            raise sparring.UsageError("gives every critic a weight of 0, which leaves no goal.")

    @classmethod
    def direction(cls, options: WeightedOptions, critic: str) -> int:
        return int(np.sign(options.weights.get(critic, 1)))

    def weighted(self, scores: Mapping[str, sparring.Scores]) -> dict[str, float]:
        """The critics that count, with their weights."""
        return {name: weight for name in scores if (weight := self.options.weights.get(name, 1.0))}


class Sum(Weighted):
    """The weighted sum of the scores. Several critics are first put on one scale.

    The log-weight is the sum itself, except that a lone discriminator's is its logit.
    """

    class Options(WeightedOptions):
        scale: Literal["real", "none"] = "real"
        """`real` counts each score in standard deviations from the mean of real texts."""

    options: Options

    def combine(
        self, scores: Mapping[str, sparring.Scores], count: int, rng: sparring.Stream
    ) -> sparring.Merit:
        weights = self.weighted(scores)
        scaled = len(weights) > 1 and self.options.scale == "real"
        value = np.zeros(count)
        for name, weight in weights.items():
            each = scores[name]
            if len(weights) == 1 and each.logits is not None:
                return sparring.Merit(weight * each.values, weight * each.logits)
            value += weight * (
                (each.values - each.real_mean) / each.real_spread if scaled else each.values
            )
        return sparring.Merit(value, value)


class Product(Weighted):
    """The product of the scores, each raised to its weight: a text must please every critic.

    Scores may not be negative. Under `lower_is_better`, the factor is 1 less the score. The
    log-weight is the product's logarithm, with a discriminator's odds in place of its probability.
    """

    Options = WeightedOptions

    @classmethod
    def check(cls, options: WeightedOptions, mix: sparring.Mix) -> None:
        super().check(options, mix)
        if any(weight < 0 for weight in options.weights.values()):
            raise sparring.UsageError(
                "takes no negative weight, which would divide by a score of 0."
            )

    def combine(
        self, scores: Mapping[str, sparring.Scores], count: int, rng: sparring.Stream
    ) -> sparring.Merit:
        value, log_weight = np.ones(count), np.zeros(count)
        for name, weight in self.weighted(scores).items():
            each = scores[name]
            factor = each.values if each.sign > 0 else 1 + each.values
            if (factor < 0).any():
                wrong = "negative score" if each.sign > 0 else "score above 1"
                raise sparring.RunError(
                    f"The critic {name!r} gave a {wrong}, and two negative factors would "
                    "multiply to a high fitness. Use `fitness: sum`."
                )
            value *= factor**weight
            with np.errstate(divide="ignore"):
                log_weight += weight * (np.log(factor) if each.logits is None else each.logits)
        return sparring.Merit(value, log_weight)
