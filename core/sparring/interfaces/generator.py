"""Generators, and the extra abilities that strategies and metrics ask of them."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, runtime_checkable

from sparring.interfaces.component import Model

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Parameter

    from sparring.samples import Rows, Samples
    from sparring.streams import Stream


class Generator(Model, ABC):
    """Writes texts."""

    needs_seeds: ClassVar[bool] = False
    """Whether it writes from `Dataset.seeds`, which discriminators then never get as real texts."""

    @classmethod
    def fixed_tokenizer(cls, options: Any) -> dict[str, Any] | None:
        """The tokenizer that it must have, as a recipe would give it, if any."""
        return None

    @property
    def base(self) -> Any:
        """What learns from `Dataset.lessons`: itself, or the generator of its sentences."""
        return self

    def copy(self) -> Self:
        """A second generator with these weights, such as a reference that does not learn."""
        return copy.deepcopy(
            self, {id(each.tokenizer): each.tokenizer for each in (self, self.base)}
        )

    def sample_for_measuring(self, count: int, rng: Stream, *, temperature: float = 1.0) -> Samples:
        """The texts that metrics get. A generator with prompts uses its held-out ones."""
        return self.sample(count, rng, temperature=temperature)

    @abstractmethod
    def sample(
        self, count: int, rng: Stream, *, temperature: float = 1.0, prompt: str = ""
    ) -> Samples:
        """Write `count` texts, each beginning with `prompt`."""


@runtime_checkable
class Continues(Protocol):
    """continues prefixes"""

    def complete(
        self, samples: Samples, rows: Rows, keep: Rows, rng: Stream, *, temperature: float = 1.0
    ) -> Samples:
        """Write one text per entry of `rows`, from the first `keep` tokens of that sample."""


@runtime_checkable
class Policy(Continues, Protocol):
    """has trainable log-probabilities"""

    def log_probs(self, samples: Samples) -> Tensor:
        """[texts, width] log-probabilities as sampling has them; 0 outside `Tokens.predicted`."""

    def parameters(self) -> Iterator[Parameter]: ...

    def reward_learning_rate(self) -> float:
        """The rate that suits this generator when it learns from rewards."""


@runtime_checkable
class Trainable(Protocol):
    """has a loss to minimise"""

    def loss(self, samples: Samples, *, training: bool) -> Tensor:
        """The mean loss per predicted token. `training` turns on dropout and the like."""

    def parameters(self) -> Iterator[Parameter]: ...


@runtime_checkable
class Counts(Protocol):
    """learns by counting"""

    def count(self, samples: Samples) -> None:
        """Become the model of these texts, in one pass."""


@runtime_checkable
class Likelihood(Protocol):
    """has an exact likelihood"""

    def log_likelihood(self, samples: Samples, *, temperature: float = 1.0) -> Tensor:
        """[texts] the log-probability of each text's predicted tokens, given nothing else."""


@runtime_checkable
class Exhibits(Protocol):
    """has outputs to keep as it learns"""

    def exhibits(self) -> list[dict[str, Any]]:
        """Records that show its progress. `mle` writes them to exhibits.jsonl on validating."""
