"""The judge, as strategies and observers see it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from torch import Tensor

    from sparring.data.samples import Samples
    from sparring.data.tokens import Tokens
    from sparring.interfaces.fitness import Fitness, Merit, Scores
    from sparring.interfaces.streams import Stream


@dataclass(frozen=True)
class Scorecard:
    """Every critic's scores for a batch, with NaN where there is none, and the merit if any."""

    scores: Mapping[str, Scores]
    merit: Merit | None
    unscorable: NDArray[np.bool_]
    """[texts] whether a critic that steers was asked, and gave no score."""
    outside: NDArray[np.bool_]
    """[texts] whether a score is outside its critic's `at_least` or `at_most`."""


class Judge(Protocol):
    """Turns texts into merit, for one stage. It is the only way to a critic."""

    fitness: Fitness
    calls: int
    """Texts scored for the strategy. Each counts once, however many critics read it."""
    failed: int
    """Texts, among `calls` and those `aside`, that a critic raised an error on."""
    budget: int | None
    """The most that `calls` may reach: `critic_calls`, or less under a critic's `max_calls`."""
    spare: float
    """What `max_calls` leaves this stage for `calls` and `aside`. With no cap, infinity."""
    learns: bool
    """Whether a critic that steers is learning in this stage."""
    held_out: list[str]
    """The names of the critics that are held out."""
    wanted_words: list[str]
    """Words and phrases that the critics which steer are known to require."""
    discriminators: list[str]
    """The names of the critics whose score is the probability that a text is real."""

    @property
    def budget_spent(self) -> float:
        """The share of the budget that is used, or 0 if there is none."""

    def affordable(self, samples: Samples) -> int:
        """How many of the leading texts the rest of the budget would pay for."""

    def __call__(self, samples: Samples, rng: Stream, *, remember: bool = True) -> Merit:
        """The merit of each text. One that is unscorable or outside a limit has -inf throughout.

        Pass `remember=False` for texts that will not come up again, such as rollouts.
        """

    def advice(self, samples: Samples, tokens: Tokens, rng: Stream) -> Tensor:
        """[positions, outputs] a log-weight for every token at each of `tokens.predicted`.

        Each critic that has a weight must be one that `Advises`. A text is one of the `calls`.
        """

    def afresh(self, samples: Samples, rng: Stream, turn: int) -> Merit:
        """Merit from new answers, to see whether the critics repeat themselves. A text is one of
        the `calls`, and is sent once for each `turn` from 1."""

    def aside(self, samples: Samples, rng: Stream) -> Merit:
        """Merit for a control. It comes out of `spare`, and is not among the `calls`."""

    def recalled(self, samples: Samples, rng: Stream) -> Merit:
        """Merit for `Stage.scored`, outside `calls`. A critic is sent only what it has not read."""

    def scorecard(self, samples: Samples, rng: Stream, purpose: str = "measuring") -> Scorecard:
        """Every critic's view, which changes nothing. A capped one may read only leading texts."""
