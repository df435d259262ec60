"""A corpus as one tokenizer sees it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from sparring.data.corpus import Corpus
from sparring.data.examples import Example
from sparring.data.samples import Samples
from sparring.data.tokens import Tokens
from sparring.errors import UsageError

T = TypeVar("T")
CHARACTERS_FOR_A_TOKEN = 16
"""So much of a long text's beginning is tried first, since the rest will be cut anyway."""


class Dataset:
    """Real texts in three forms: whole in `corpus`, `encoded` to learn from, and `rewritten`."""

    def __init__(self, source: Any, corpus: Corpus, tokenizer: Any) -> None:
        self.source = source
        """The `DataSource` that read them."""
        self.corpus = corpus
        self.tokenizer = tokenizer
        self.too_long: dict[str, int] = {}
        """For each encoded split, how many texts had more than `max_length` tokens."""
        self._derived: dict[Hashable, Any] = {}

    @property
    def base(self) -> Dataset:
        """What the generator's `base` learns from. Only a wrapper makes it other texts."""
        return self

    def to_base(self, samples: Samples) -> Samples:
        """Any texts, in the form that `base` has."""
        return samples

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """Compute something from the data once, such as a table of its n-grams."""
        if key not in self._derived:
            self._derived[key] = make()
        value: T = self._derived[key]
        return value

    def whole(self, split: str) -> Samples:
        """A split's original texts."""
        return Samples.of(self.corpus[split])

    def passages(self, split: str) -> Iterable[Example]:
        """The real texts that generated ones stand for. Only a wrapper makes them other texts."""
        return self.corpus[split]

    def encoded(self, split: str) -> Samples:
        """A split's passages as tokens, with those that are too long cut, dropped or divided."""
        return self.derived(("encoded", split), lambda: self._encode(split))

    def rewritten(self, split: str) -> Samples:
        """A split as a generator with this tokenizer could write it: no unknown words either.

        Generated texts are compared with these, or spacing, length and rare words would give
        them away.
        """

        def rewrite() -> Samples:
            samples, tokenizer = self.encoded(split), self.tokenizer
            tokens = samples.tokens(tokenizer)
            if bool((tokens.ids < tokenizer.outputs).all()):
                return samples
            known = ([i for i in row if i < tokenizer.outputs] for row in tokens.each_row())
            return Samples(**samples.details(), tokens=Tokens.of(tokenizer, known))

        return self.derived(("rewritten", split), rewrite)

    def _encode(self, split: str) -> Samples:
        tokenizer, limit = self.tokenizer, self.tokenizer.max_length
        fate = tokenizer.too_long
        enough = CHARACTERS_FOR_A_TOKEN * (limit + 8)
        sources: list[Example] = []
        self.too_long[split] = 0

        def rows() -> Iterator[Sequence[int]]:
            for text, *rest in self.passages(split):
                ids = tokenizer.encode(text[:enough])
                if len(text) > enough and (fate == "divide" or len(ids) < limit + 8):
                    ids = tokenizer.encode(text)
                starts = [0]
                if len(ids) > limit:
                    self.too_long[split] += 1
                    starts = {"cut": [0], "drop": [], "divide": [*range(0, len(ids), limit)]}[fate]
                sources.extend([Example._make(["", *rest])] * len(starts))
                yield from (ids[start : start + limit + 1] for start in starts)

        tokens = Tokens.of(tokenizer, rows())
        if not sources and split != "test":
            raise UsageError(
                f"The corpus is too small: every {split} text is longer than {limit} tokens. "
                "Raise tokenizer.max_length, or set tokenizer.too_long=cut."
            )
        return Samples(**Samples.of(sources).details(), tokens=tokens)
