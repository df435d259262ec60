"""Critics: one number per text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, runtime_checkable

from pydantic import NonNegativeInt, PositiveInt

from sparring.interfaces.functions import critic_members
from sparring.interfaces.model import Model
from sparring.interfaces.options import Options

if TYPE_CHECKING:
    from torch import Tensor

    from sparring.data.samples import Samples
    from sparring.data.tokens import Tokens
    from sparring.interfaces.streams import Stream


def plain_loop(items: Sequence[Any], *changing: Any) -> Iterable[Any]:
    return items


class Critic(Model, ABC):
    """Scores texts. No score may depend on the rest of the batch."""

    texts_at_once = 256
    """The most texts in one call to `score`. Make it 1 if each is a request of its own, so that a
    failure or an interruption loses no other answer."""
    concurrency = 1
    """How many calls to `score` may be under way at once, each in a thread or as a coroutine."""

    discriminates = False
    """Whether its score is the probability that a text is real, with `logits` to match."""
    needs_generator: ClassVar[bool] = False
    """Whether it must `meet` the generator. Like a discriminator, it is then fitted only when the
    first stage that asks it begins."""

    tried_first: ClassVar[bool] = False
    """Whether it is fitted before any training, so that a wrong setting fails at once."""
    reads_ids: ClassVar[bool] = False
    """Whether its tokenizer is the generator's, unless the recipe gives it one."""
    usual_limits: ClassVar[Mapping[str, float]] = {}
    """Its `at_least` or `at_most`, unless the recipe sets that or holds the critic out."""
    wanted_words: Sequence[str] = ()
    """Words or phrases that it is known to require, which a search may then put in."""
    ignores_length = False
    """Whether no length is meant to score better. Guided sampling then compares like lengths."""

    long_loop: Callable[..., Iterable[Any]] = staticmethod(plain_loop)
    """In `fit`, `for batch in self.long_loop(batches, network, optimiser)` shows its progress, and
    resumes after a stop. After the items comes all that the loop changes: lists, and anything
    with a `state_dict`."""

    def meet(self, generator: Mapping[str, Any]) -> None:
        """Before `fit`: the generator as it is now, in the saved form that `rebuild` takes."""

    @abstractmethod
    def score(self, samples: Samples) -> Any:
        """A list, array or tensor of a number per text, or None for one that cannot be scored.

        It may be `async`. An exception in a text's place has that text tried again, alone.
        """

    def logits(self, samples: Samples) -> Tensor:
        """[texts] the log-odds that each text is real. Asked only if it `discriminates`."""
        raise NotImplementedError

    def remarks(self, samples: Samples) -> list[str | None]:
        """For each text, anything to tell with its score, such as that it was only partly read."""
        return [None] * len(samples)

    def describe(self) -> dict[str, Any]:
        """What the run's summary should say of the fitted critic. A `note` is also printed."""
        return {}

    @staticmethod
    def of(function: Callable[..., Any], concurrency: int | None = None) -> type[Critic]:
        """A critic from a function, plain or `async`, whose parameters' names say what it gets.

        That is one text, with any of `prompt` and its row's other columns; TRL's batch of
        `completions`; or verl's `solution_str`. An `async` one gets eight calls at once.
        """
        members = critic_members(function, concurrency)
        return type(getattr(function, "__name__", "function"), (Critic,), members)


@runtime_checkable
class Advises(Protocol):
    """A critic implements `advice` to score the tokens that the generator might have written."""

    def advice(self, samples: Samples, tokens: Tokens) -> Tensor:
        """[positions, outputs] at each of `tokens.predicted`, the nats by which each of the
        generator's tokens should be likelier there."""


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
    discriminates = needs_texts = True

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
