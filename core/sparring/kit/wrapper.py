"""A generator around another, which changes how its texts are drawn."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from sparring.interfaces.generator import Counts, Generator, Likelihood, Limits, Policy, Trainable

if TYPE_CHECKING:
    from sparring.data.dataset import Dataset
    from sparring.data.samples import Samples
    from sparring.interfaces.streams import Stream
    from sparring.interfaces.tokenizer import Tokenizer

_ABILITIES = {
    name for each in (Policy, Trainable, Counts, Likelihood) for name in dir(each) if name[0] != "_"
}


class GeneratorWrapper(Generator):
    """Its name is a key that any generator takes. It is saved with the generator.

    It has exactly the abilities of `inner`: a method that it does not define is passed on, and
    one that `inner` lacks is taken away. One that changes the texts overrides `write`, and those
    of `complete`, `log_probs`, `loss`, `count` and `log_likelihood` that the change affects.
    """

    def __init__(self, options: Any, inner: Any, tokenizer: Tokenizer) -> None:
        self.inner = inner
        """The generator inside."""
        super().__init__(options, tokenizer, inner.device)

    @classmethod
    def around(cls, options: Any, inner: Generator, tokenizer: Tokenizer | None = None) -> Self:
        """This wrapper around a generator."""
        tokenizer = tokenizer or cls.tokenizer_for(options, inner.tokenizer)
        wrapper: Self = _with_abilities_of(cls, type(inner))(options, inner, tokenizer)
        return wrapper

    @classmethod
    def settle(cls, options: Any, data: Dataset) -> Any:
        """The options, with whatever depends on the corpus filled in. These are what is saved."""
        return options

    @classmethod
    def tokenizer_for(cls, options: Any, inner: Tokenizer) -> Tokenizer:
        """The tokenizer of its own texts."""
        return inner

    @classmethod
    def dataset(cls, options: Any, data: Dataset) -> Dataset:
        """The real texts that its own stand for, given those of the generator inside."""
        return data

    def write(
        self, draw: Callable[..., Samples], count: int, rng: Stream, temperature: float, prompt: str
    ) -> Samples:
        """Its texts. `draw` gives those of `inner`, and takes what `sample` does.

        With prompts, a draw of k times `count` texts has k responses to each prompt in turn.
        """
        return draw(count, rng, temperature=temperature, prompt=prompt)

    def sample(
        self, count: int, rng: Stream, *, temperature: float = 1.0, prompt: str = ""
    ) -> Samples:
        if self.base.tokenizer.prompt_length:
            return self.respond(self.draw_prompts(count, rng, prompt), rng, temperature=temperature)
        return self.write(self.inner.sample, count, rng, temperature, prompt)

    def respond(self, prompts: Samples, rng: Stream, *, temperature: float = 1.0) -> Samples:
        def draw(count: int, rng: Stream, *, temperature: float, prompt: str = "") -> Samples:
            rows = [row * len(prompts) // count for row in range(count)]
            drawn: Samples = self.inner.respond(prompts.take(rows), rng, temperature=temperature)
            return drawn

        return self.write(draw, len(prompts), rng, temperature, "")

    def answering(self, prompts: Mapping[str, Samples]) -> Self:
        other = super().answering(prompts)
        other.inner = self.inner.answering(prompts)
        return other

    def within(self, limits: Limits) -> Self:
        other = copy.copy(self)
        other.inner = self.inner.within(replace(limits, max_length=None))
        return other

    def unchanging(self) -> list[Any]:
        return [*super().unchanging(), *self.inner.unchanging()]

    def sample_for_measuring(self, count: int, rng: Stream, *, temperature: float = 1.0) -> Samples:
        if self.corpus_prompts:
            return super().sample_for_measuring(count, rng, temperature=temperature)

        def draw(count: int, rng: Stream, *, temperature: float, prompt: str = "") -> Samples:
            drawn: Samples = self.inner.sample_for_measuring(count, rng, temperature=temperature)
            return drawn

        return self.write(draw, count, rng, temperature, "")

    @property
    def base(self) -> Any:
        return self.inner.base

    def fit(self, data: Dataset, rng: Stream) -> None:
        self.inner.fit(data, rng)

    def comparable(self, data: Dataset) -> Dataset:
        return self.dataset(self.options, self.inner.comparable(data))

    def state_dict(self) -> dict[str, Any]:
        inner: dict[str, Any] = self.inner.state_dict()
        return super().state_dict() | {"inner": inner} if self.saved else inner

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.inner.load_state_dict(state["inner"] if self.saved else state)


@cache
def _with_abilities_of(wrapper: type, inner: type) -> type:
    """Protocols look at a class, so the abilities are set on one. None takes a method away."""

    def passed_on(name: str) -> Callable[..., Any]:
        return lambda self, *args, **keywords: getattr(self.inner, name)(*args, **keywords)

    methods = {name for name in dir(inner) if name[0] != "_" and callable(getattr(inner, name))}
    members: dict[str, Any] = {name: passed_on(name) for name in methods - set(dir(wrapper))}
    return type(wrapper.__name__, (wrapper,), members | dict.fromkeys(_ABILITIES - methods))
