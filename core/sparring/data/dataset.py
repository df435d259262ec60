"""A corpus as one tokenizer sees it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import torch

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

    def some(self, split: str, count: int, rng: np.random.Generator) -> Samples:
        """Up to so many of `encoded`, at random, without the work of encoding the rest."""
        examples, part = self.corpus[split], copy.copy(self)
        shuffled: Any = (examples[row] for row in rng.permutation(len(examples)).tolist())
        part.corpus, part.too_long = replace(self.corpus, **{split: shuffled}), {}
        return part._encode(split, count)

    def rewritten(self, split: str) -> Samples:
        """A split as a generator with this tokenizer could write it, for discriminators.

        Spacing, length and unknown words would give real texts away. Those with an unknown word
        are left out or, if most have one, get a rare known word in its place.
        """

        def rewrite() -> Samples:
            samples, outputs = self.encoded(split), self.tokenizer.outputs
            tokens = samples.tokens(self.tokenizer)
            unknown = tokens.ids >= outputs
            clean = (~unknown.any(1)).nonzero()[:, 0].numpy()
            if 2 * len(clean) >= len(samples):
                return samples if len(clean) == len(samples) else samples.take(clean)
            rare = outputs - 1 - torch.arange(int(unknown.sum())) % max(outputs // 5, 1)
            ids = tokens.ids.masked_scatter(unknown, rare)
            return Samples(**samples.details(), tokens=replace(tokens, ids=ids))

        return self.derived(("rewritten", split), rewrite)

    def _encode(self, split: str, most: int | None = None) -> Samples:
        tokenizer, limit = self.tokenizer, self.tokenizer.max_length
        fate = tokenizer.too_long
        enough = CHARACTERS_FOR_A_TOKEN * (limit + 8)
        sources: list[Example] = []
        self.too_long[split] = 0

        def rows() -> Iterator[Sequence[int]]:
            for text, *rest in self.passages(split):
                read = text[:enough]
                ids = tokenizer.encode(read)
                if len(text) > enough and (fate == "divide" or len(ids) < limit + 8):
                    ids = tokenizer.encode(read := text)
                parts = [ids]
                if len(ids) > limit:
                    self.too_long[split] += 1
                    if fate in ("cut", "divide"):
                        parts = list(islice(self._pieces(read, ids), 1 if fate == "cut" else None))
                    elif fate == "drop":
                        parts = []
                sources.extend([Example._make(["", *rest])] * len(parts))
                yield from parts

        tokens = Tokens.of(tokenizer, islice(rows(), most))
        if not sources and split != "test":
            raise UsageError(
                f"The corpus is too small: every {split} text is longer than {limit} tokens. "
                "Raise tokenizer.max_length, or set tokenizer.too_long=cut."
            )
        return Samples(**Samples.of(sources[:most]).details(), tokens=tokens)

    def _pieces(self, text: str, ids: list[int]) -> Iterator[list[int]]:
        """As many whole sentences at a time as fit. One that is too long alone has no end."""
        tokenizer, limit, kept = self.tokenizer, self.tokenizer.max_length, ""
        for sentence in tokenizer.genome(text):
            if kept and len(tokenizer.encode((kept + sentence).strip())) > limit:
                yield from _in_rows(tokenizer.encode(kept.strip()), limit)
                kept = ""
            kept += sentence
        yield from _in_rows(tokenizer.encode(kept.strip()) or ids, limit)


def _in_rows(ids: list[int], limit: int) -> Iterator[list[int]]:
    return (ids[start : start + limit + 1] for start in range(0, len(ids), limit))
