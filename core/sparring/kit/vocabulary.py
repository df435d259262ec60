"""The base of tokenizers that count their vocabulary from the corpus."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal

from pydantic import PositiveInt

from sparring.interfaces.options import Options
from sparring.interfaces.tokenizer import Tokenizer

UNKNOWN = "<unk>"


class VocabularyOptions(Options):
    """The limits of a vocabulary and of a text."""

    vocab_size: PositiveInt | None = 10_000
    """How many of the commonest tokens to keep, besides the start, end and unknown tokens."""
    max_length: PositiveInt = 64
    """The most tokens in a text."""
    too_long: Literal["cut", "truncate", "drop", "divide"] = "cut"
    """What happens to a longer real text: `cut` keeps the whole sentences that fit, `truncate`
    exactly `max_length` tokens, and `divide` makes it several. The run counts them."""
    lowercase: bool = False
    """Whether to put all text in lower case."""


class VocabularyTokenizer(Tokenizer):
    """Numbers the commonest tokens of the training texts. A subclass gives `split` and `join`."""

    Options: ClassVar[Any] = VocabularyOptions
    saved: ClassVar[tuple[str, ...]] = ("vocabulary",)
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
