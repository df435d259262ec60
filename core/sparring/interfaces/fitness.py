"""Fitness: from the critics' scores to what a strategy pursues."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from sparring.interfaces.component import Component

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from sparring.interfaces.streams import Stream

    Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    """One critic's scores for a batch, and how it scores real texts. Higher is always better."""

    values: Numbers
    logits: Numbers | None
    """A discriminator's log-odds, which still differ where its probabilities round to 0 or 1."""
    real_mean: float
    real_spread: float
    """The standard deviation on real texts, measured once and never 0."""
    sign: int = 1
    """-1 if the critic is `lower_is_better`: all of the above are then its own figures, negated."""


@dataclass(frozen=True)
class Merit:
    """What each text of a batch is worth. Higher is better throughout."""

    value: Numbers
    """[texts] the reward, and what ranks a population."""
    log_weight: Numbers
    """[texts] the logarithm of an importance weight."""
    objectives: Numbers | None = None
    """[texts, objectives] for strategies that can pursue several at once."""
    shortfall: Numbers | None = None
    """[texts] if critics have limits, how far outside them each text is, in standard deviations of
    real texts' scores. It is infinite for an unscorable text. The judge sets it."""


class Fitness(Component, ABC):
    """Combines scores. It sees no held-out critic, and no text that is unscorable or off limits."""

    needs_critics: ClassVar[bool] = True
    has_objectives = False
    """Whether its merit has `objectives`."""

    @abstractmethod
    def combine(self, scores: Mapping[str, Scores], count: int, rng: Stream) -> Merit:
        """The merit of `count` texts, from their scores by critic."""

    @classmethod
    def direction(cls, options: Any, critic: str) -> int:
        """1 if it pursues this critic's better scores, -1 if its worse, and 0 if it has no say."""
        return int(cls.needs_critics)

    @classmethod
    def varies(cls, options: Any) -> bool:
        """Whether texts can differ in merit. If not, subtracting a baseline leaves no gradient."""
        return True
