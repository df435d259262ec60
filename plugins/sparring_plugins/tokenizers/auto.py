"""The default tokenizer."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import sparring
from sparring_plugins.tokenizers.bpe import Bpe
from sparring_plugins.tokenizers.char import Char
from sparring_plugins.tokenizers.word import Word

KINDS: dict[str, Any] = {"word": Word, "bpe": Bpe, "char": Char}
TEXTS_LOOKED_AT = 20_000
MOST_UNKNOWN = 0.15
"""The share of a new text's tokens that a vocabulary of words may be expected to lack."""


class Auto(sparring.Tokenizer):
    """`word`, unless too many words would be unknown: then `bpe`, or `char` for single words.

    `max_length` counts words, and is widened to as many pieces or characters as they take.
    """

    Options = Word.Options
    inner: sparring.Tokenizer

    def fit(self, texts: Iterable[str]) -> None:
        rest, words = iter(texts), Word(self.options)
        sample = list(dict.fromkeys(leading := list(islice(rest, TEXTS_LOOKED_AT))))
        counts = Counter(t for text in sample for t in words.split(text[:2000].lower()))
        total, ranked = counts.total(), sorted(counts.values(), reverse=True)
        # Words seen once tell how often a new text will have one that was never seen.
        known = sum(count for count in ranked[: self.options.vocab_size] if count > 1)
        kind, limit = "word", self.options.max_length
        if known < (1 - MOST_UNKNOWN) * total and not self.options.letters_only:
            single = sum(len(text.split()) <= 2 for text in sample) > 0.8 * len(sample)
            kind = "char" if single else "bpe"
        inner = self._built(kind, limit)
        inner.fit(chain(leading, rest))
        if kind != "word":
            limit *= math.ceil(sum(len(inner.split(text[:2000])) for text in sample) / total)
        self.load_state_dict({"kind": kind, "max_length": limit, "state": inner.state_dict()})

    def state_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "max_length": self.max_length, "state": self.inner.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.kind, self.inner = state["kind"], self._built(state["kind"], state["max_length"])
        self.inner.load_state_dict(state["state"])
        for name in ("size", "outputs", "start", "end", "max_length", "too_long"):
            setattr(self, name, getattr(self.inner, name))

    def describe(self) -> list[str]:
        if self.kind == "word":
            return []
        return [f"Too many words would be unknown, so the tokenizer is {self.kind}."]

    def split(self, text: str) -> list[str]:
        return self.inner.split(text)

    def join(self, tokens: Sequence[str]) -> str:
        return self.inner.join(tokens)

    def plain(self, token: str) -> str:
        return self.inner.plain(token)

    def encode(self, text: str) -> list[int]:
        return self.inner.encode(text)

    def spell(self, ids: Iterable[int]) -> list[str]:
        return self.inner.spell(ids)

    def opening(self, prompt: str) -> tuple[list[str], list[int]]:
        return self.inner.opening(prompt)

    def _built(self, kind: str, max_length: int) -> sparring.Tokenizer:
        given = {name: getattr(self.options, name) for name in self.options.model_fields_set}
        if kind != "word":
            given = {"too_long": self.options.too_long, "lowercase": self.options.lowercase}
        built: sparring.Tokenizer = KINDS[kind](
            KINDS[kind].Options(**given | {"max_length": max_length})
        )
        return built
