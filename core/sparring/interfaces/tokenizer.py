"""Tokenizers: text to ids and back."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import PositiveInt

from sparring.interfaces.component import Component
from sparring.options import Options

UNKNOWN = "<unk>"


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
    too_long: Literal["cut", "drop", "divide"] = "cut"
    """What happens to a longer real text."""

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

    def decode(self, ids: Iterable[int]) -> str:
        return self.join(self.spell(ids))


class VocabularyOptions(Options):
    """The limits of a vocabulary and of a text."""

    vocab_size: PositiveInt | None = 10_000
    """How many of the commonest tokens to keep, besides the start, end and unknown tokens."""
    max_length: PositiveInt = 64
    """The most tokens in a text."""
    too_long: Literal["cut", "drop", "divide"] = "cut"
    """What happens to a longer real text. `divide` makes it several. The run counts them."""
    lowercase: bool = False
    """Whether to put all text in lower case."""


class VocabularyTokenizer(Tokenizer):
    """Numbers the commonest tokens of the training texts. A subclass gives `split` and `join`."""

    Options: ClassVar[Any] = VocabularyOptions
    saved = ("vocabulary",)
    end = 0

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        self.max_length = self.options.max_length
        self.too_long = self.options.too_long
        self._number([])

    def fit(self, texts: Iterable[str]) -> None:
        counts: Counter[str] = Counter()
        for text in texts:
            counts.update(self._read(text))
        ranked = sorted(counts, key=lambda token: (-counts[token], token))
        self._number(ranked[: self.options.vocab_size])

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._number(state["vocabulary"])

    def encode(self, text: str) -> list[int]:
        number, unknown = self._ids.get, self._unknown
        return [number(token, unknown) for token in self._read(text)]

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [self.vocabulary[i - 1] for i in ids if 0 < i < self.outputs]

    def _read(self, text: str) -> list[str]:
        return self.split(text.lower() if self.options.lowercase else text)

    def _number(self, vocabulary: list[str]) -> None:
        # The special tokens have ids and no spelling, so no text can be taken for one. The
        # exception is a corpus that marks its own unknown words, as the Penn Treebank does.
        self.vocabulary = vocabulary
        self._ids = {token: i for i, token in enumerate(vocabulary, start=1)}
        self.outputs = len(vocabulary) + 1
        self._unknown = self._ids.get(UNKNOWN, self.outputs)
        self.start = self.outputs + 1
        self.size = self.outputs + 2
