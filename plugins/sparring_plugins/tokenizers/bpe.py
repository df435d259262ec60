"""Byte-pair encoding."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from pydantic import PositiveInt

import sparring
from sparring.kit import show_layout, with_layout

_PIECE = r" ?[\p{L}\p{M}\p{N}]+| ?[^ \p{L}\p{M}\p{N}]+"
_UNKNOWN = "\n"
"""Stands for a character that training did not see. No text has it once it is spaced."""


class Bpe(sparring.VocabularyTokenizer):
    """Pieces of words, learned from the corpus by byte-pair encoding over characters."""

    class Options(sparring.VocabularyOptions):
        vocab_size: PositiveInt = 4000
        """How many pieces to learn. Every character of the training texts is kept regardless."""
        max_length: PositiveInt = 96
        """The most pieces in a text."""

    layout = True

    def fit(self, texts: Iterable[str]) -> None:
        from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

        backend = Tokenizer(models.BPE(unk_token=_UNKNOWN))
        backend.pre_tokenizer = pre_tokenizers.Split(Regex(_PIECE), "isolated")
        trainer = trainers.BpeTrainer(
            vocab_size=self.options.vocab_size + 1, special_tokens=[_UNKNOWN], show_progress=False
        )
        lower = self.options.lowercase
        backend.train_from_iterator(
            (self._spaced(t.lower() if lower else t) for t in texts), trainer
        )
        self.load_state_dict({"model": backend.to_str(), "layout": True})

    def state_dict(self) -> dict[str, Any]:
        return {"model": self._backend.to_str(), "layout": self.layout}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        from tokenizers import Tokenizer

        self.layout = state.get("layout", False)  # format 1 read a line break as a space
        self._backend = Tokenizer.from_str(state["model"])
        super().load_state_dict(
            {"vocabulary": sorted(self._backend.get_vocab().keys() - {_UNKNOWN})}
        )

    def split(self, text: str) -> list[str]:
        text = self._spaced(text)
        return [text[start:end] for start, end in self._backend.encode(text).offsets]

    def join(self, tokens: Sequence[str]) -> str:
        return show_layout("".join(tokens)).strip()

    def plain(self, token: str) -> str:
        return token.strip(" ")

    def _spaced(self, text: str) -> str:
        """A space before each word, unless a line break is there."""
        chunks = with_layout(text) if self.layout else unicodedata.normalize("NFC", text).split()
        pairs = pairwise(["", *chunks])
        return "".join(b if a.isspace() or b.isspace() else " " + b for a, b in pairs)
