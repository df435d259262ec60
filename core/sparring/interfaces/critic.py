"""Critics: one number per text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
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

    discriminates = False
    """Whether its score is the probability that a text is real, with `logits` to match."""

    @abstractmethod
    def score(self, samples: Samples) -> Sequence[float | None] | NDArray[Any] | Tensor:
        """A number per text, or None for a text that cannot be scored."""

    def logits(self, samples: Samples) -> Tensor:
        """[texts] the log-odds that each text is real. Asked only if it `discriminates`."""
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """What the run's summary should say of the fitted critic, such as its held-out accuracy."""
        return {}

    @staticmethod
    def of(function: Callable[[str], float | None]) -> type[Critic]:
        """A critic that scores each text with a plain function."""

        class FunctionCritic(Critic):
            def score(self, samples: Samples) -> list[float | None]:
                return [function(text) for text in samples.texts]

        FunctionCritic.__doc__ = function.__doc__
        FunctionCritic.__name__ = getattr(function, "__name__", "function")
        return FunctionCritic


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
    discriminates = True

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
