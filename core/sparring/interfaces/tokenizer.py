"""Tokenizers: text to ids and back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from sparring.data.sentences import split_sentences
from sparring.interfaces.component import Component

if TYPE_CHECKING:
    from sparring.data.samples import Samples


class Tokenizer(Component, ABC):
    """Splits text into tokens and numbers them.

    A generator writes only ids below `outputs`. Those above can be read and never written, as
    the start token and, usually, the unknown token.
    """

    size: int
    """How many ids there are."""
    outputs: int
    """How many ids, counted from 0, a generator may write."""
    start: int
    """The id that comes before every text."""
    end: int | None
    """The id that ends a text, or None if all texts have `max_length` tokens."""
    max_length: int
    """The most tokens in a text, not counting the end token."""
    too_long: Literal["cut", "truncate", "drop", "divide"] = "cut"
    """What happens to a longer real text."""
    language = "en"
    """That of its corpus, for `split_sentences`. The engine sets it."""
    prompt_length = 0
    """How many of a prompt's last tokens are read, or 0 with no prompts. The engine sets it."""

    @property
    def longest_prompt(self) -> int:
        """The most that `prompt_length` may be."""
        return self.max_length

    @property
    def filler(self) -> int:
        """The id that pads a row."""
        return 0 if self.end is None else self.end

    def fit(self, texts: Iterable[str]) -> None:
        """Learn a vocabulary from the training texts."""

    @abstractmethod
    def split(self, text: str) -> list[str]:
        """A text's tokens, whether or not they are in the vocabulary."""

    @abstractmethod
    def join(self, tokens: Sequence[str]) -> str:
        """The reverse of `split`."""

    def plain(self, token: str) -> str:
        """A token without whatever marks its spacing: what metrics compare and vectors name."""
        return token

    @abstractmethod
    def encode(self, text: str) -> list[int]:
        """A text's ids, uncut, with no start or end token."""

    @abstractmethod
    def spell(self, ids: Iterable[int]) -> list[str]:
        """The tokens of those ids that stand for text."""

    def genome(self, text: str) -> tuple[str, ...]:
        """A text as its sentences, in the corpus's language."""
        return split_sentences(text, self.language)

    def describe(self) -> list[str]:
        """Anything that the user should know about the vocabulary that it learned."""
        return []

    def opening(self, prompt: str) -> tuple[list[str], list[int]]:
        """A prompt's tokens and ids, as they would be with more text after them."""
        return self.split(prompt), self.encode(prompt)

    def encode_prompts(self, samples: Samples) -> list[list[int]]:
        """The ids of each text's prompt, uncut."""
        ids = {prompt: self.encode(prompt or "") for prompt in set(samples.prompts)}
        return [ids[prompt] for prompt in samples.prompts]

    def decode(self, ids: Iterable[int]) -> str:
        return self.join(self.spell(ids))
