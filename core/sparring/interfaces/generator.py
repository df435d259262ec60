"""Generators, and the extra abilities that strategies and metrics ask of them."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, runtime_checkable

from sparring.data.samples import Samples
from sparring.errors import UsageError
from sparring.interfaces.model import Model

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Parameter

    from sparring.data.dataset import Dataset
    from sparring.data.tokens import Rows
    from sparring.interfaces.streams import Stream


@dataclass(frozen=True)
class Limits:
    """What a user may ask of sampling, beyond a temperature. Training sets none of these."""

    top_k: int | None = None
    """Draw each token from the likeliest so many."""
    top_p: float | None = None
    """Draw each token from the fewest likeliest ones that have this much of the probability."""
    max_length: int | None = None
    """The most tokens in a text. A generator need not heed it: its texts are cut afterwards."""


class Generator(Model, ABC):
    """Writes texts."""

    text_learning_rate: ClassVar[float] = 5e-3
    """The rate that suits it when it learns real texts. A pretrained model's is far lower."""
    needs_texts: ClassVar[bool] = True
    reads_prompts: ClassVar[bool] = False
    """Whether it can `respond`, and its probabilities are those of a text given its prompt. It
    must, if its tokenizer has a `prompt_length`."""
    is_paid: ClassVar[bool] = False
    """Whether its texts cost money, so that controls and alarms draw none unasked."""
    corpus_prompts: Mapping[str, Samples] = {}
    """The `train` and `valid` prompts, if the data has any. They are not saved."""

    @classmethod
    def fixed_tokenizer(cls, options: Any) -> dict[str, Any] | None:
        """The tokenizer that it must have, as a recipe would give it, if any."""
        return None

    @classmethod
    def stands_for(cls, options: Any, registry: Any) -> dict[str, Any] | None:
        """Another generator to take its place, as a recipe would give it, if any."""
        return None

    @property
    def base(self) -> Any:
        """What learns from `Dataset.base`: itself, or the generator inside its wrappers."""
        return self

    def comparable(self, data: Dataset) -> Dataset:
        """Those of these texts that it is fair to set against its own, in a discriminator."""
        return data

    def unchanging(self) -> list[Any]:
        """The parts that learning leaves as they are, which a `copy` shares."""
        return [self.tokenizer, self.corpus_prompts]

    def copy(self) -> Self:
        """A second generator with these weights, such as a reference that does not learn."""
        return copy.deepcopy(self, {id(each): each for each in self.unchanging()})

    def answering(self, prompts: Mapping[str, Samples]) -> Self:
        """This generator, with the same weights, and these as its `corpus_prompts`."""
        other = copy.copy(self)
        other.corpus_prompts = prompts
        return other

    def within(self, limits: Limits) -> Self:
        """This generator, with the same weights, sampling within these limits."""
        if limits.top_k or limits.top_p:
            raise UsageError(f"{type(self).__name__} cannot choose among its likeliest tokens.")
        return self

    def draw_prompts(self, count: int, rng: Stream, prompt: str = "") -> Samples:
        """What `sample` responds to: `prompt` so many times, or else training prompts at random."""
        if prompt:
            return Samples([""] * count, prompts=[prompt] * count)
        if not (pool := self.corpus_prompts.get("train")):
            raise UsageError("This generator responds to prompts: give one.")
        return pool.take(rng.fork("prompts").numpy.integers(len(pool), size=count))

    def respond(self, prompts: Samples, rng: Stream, *, temperature: float = 1.0) -> Samples:
        """A text for each row's prompt, with all that the row carries. See `reads_prompts`."""
        raise NotImplementedError

    def sample_for_measuring(self, count: int, rng: Stream, *, temperature: float = 1.0) -> Samples:
        """The texts that metrics get. A generator with prompts uses its held-out ones."""
        if not (pool := self.corpus_prompts.get("valid")):
            return self.sample(count, rng, temperature=temperature)
        order = rng.fork("prompts").numpy.permutation(len(pool))
        prompts = pool.take(order.take(range(count), mode="wrap"))
        return self.respond(prompts, rng, temperature=temperature)

    @abstractmethod
    def sample(
        self, count: int, rng: Stream, *, temperature: float = 1.0, prompt: str = ""
    ) -> Samples:
        """Write `count` texts, each beginning with `prompt`, or responding to it if the data has
        prompts."""


@runtime_checkable
class Continues(Protocol):
    """Implement `complete` to go on from the beginning of a text, as rollouts do."""

    def complete(
        self, samples: Samples, rows: Rows, keep: Rows, rng: Stream, *, temperature: float = 1.0
    ) -> Samples:
        """Write one text per entry of `rows`, from the first `keep` tokens of that sample."""


@runtime_checkable
class Policy(Continues, Protocol):
    """Implement these, and `complete`, to learn from rewards."""

    def log_probs(self, samples: Samples) -> Tensor:
        """[texts, width] log-probabilities as sampling has them; 0 outside `Tokens.predicted`."""

    def parameters(self) -> Iterator[Parameter]: ...

    def reward_learning_rate(self) -> float:
        """The rate that suits this generator when it learns from rewards."""


@runtime_checkable
class Predicts(Protocol):
    """Implement `next_tokens` to learn from advice. It is asked of `Generator.base`."""

    def next_tokens(self, samples: Samples) -> Tensor:
        """[positions, outputs] every token's log-probability, at each of `Tokens.predicted`."""


@runtime_checkable
class Trainable(Protocol):
    """Implement these to learn real texts by gradient."""

    def loss(self, samples: Samples, *, training: bool) -> Tensor:
        """The mean loss per predicted token. `training` turns on dropout and the like."""

    def parameters(self) -> Iterator[Parameter]: ...


@runtime_checkable
class Counts(Protocol):
    """Implement `count` to learn real texts in one pass."""

    def count(self, samples: Samples) -> None:
        """Become the model of these texts, in one pass."""


@runtime_checkable
class Likelihood(Protocol):
    """Implement `log_likelihood` to have a perplexity."""

    def log_likelihood(self, samples: Samples, *, temperature: float = 1.0) -> Tensor:
        """[texts] the log-probability of each text's predicted tokens, given nothing else."""
