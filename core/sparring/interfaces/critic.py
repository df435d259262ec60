"""Critics: one number per text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import NonNegativeInt, PositiveInt

from sparring.interfaces.component import Model
from sparring.options import Options

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import Tensor

    from sparring.samples import Samples
    from sparring.streams import Stream


class Critic(Model, ABC):
    """Scores texts. Higher is better, and no score may depend on the rest of the batch."""

    texts_at_once: ClassVar[int] = 256
    """The most texts in one call to `score`. Larger requests come in batches of similar length."""

    @abstractmethod
    def score(self, samples: Samples) -> Sequence[float | None] | NDArray[Any] | Tensor:
        """A number per text, or None for a text that cannot be scored."""


class DiscriminatorOptions(Options):
    """How much a discriminator learns. A round is one fresh set of real and generated texts."""

    pretrain_rounds: NonNegativeInt = 20
    """Rounds before it first scores anything."""
    rounds: NonNegativeInt = 1
    """Rounds after each step of a strategy, unless the stage freezes it."""
    round_size: PositiveInt = 512
    """Real texts in a round, and as many generated ones."""


class Discriminator(Critic):
    """Learns to tell real texts from generated ones. Its score is the probability of "real"."""

    Options: ClassVar[Any] = DiscriminatorOptions

    @abstractmethod
    def logits(self, samples: Samples) -> Tensor:
        """[texts] the log-odds that each text is real."""

    @abstractmethod
    def learn(self, real: Samples, generated: Samples, rng: Stream) -> float:
        """Train on one round's texts, and return the mean loss."""

    def score(self, samples: Samples) -> Tensor:
        return self.logits(samples).double().sigmoid()

    @property
    def schedule(self) -> DiscriminatorOptions:
        own = isinstance(self.options, DiscriminatorOptions)
        return self.options if own else DiscriminatorOptions()
