"""Byte-pair encoding."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import PositiveInt

import sparring

_PIECE = r" ?[\p{L}\p{M}\p{N}]+| ?[^ \p{L}\p{M}\p{N}]+"
_UNKNOWN = "\n"
"""Stands for a character that training did not see. No text has it once it is `_spaced`."""


def _spaced(text: str) -> str:
    return "".join(" " + word for word in unicodedata.normalize("NFC", text).split())


class Bpe(sparring.VocabularyTokenizer):
    """Pieces of words, learned from the corpus by byte-pair encoding over characters."""

    class Options(sparring.VocabularyOptions):
        vocab_size: PositiveInt = 4000
        """How many pieces to learn. Every character of the training texts is kept regardless."""
        max_length: PositiveInt = 96
        """The most pieces in a text."""

    def fit(self, texts: Iterable[str]) -> None:
        from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

        backend = Tokenizer(models.BPE(unk_token=_UNKNOWN))
        backend.pre_tokenizer = pre_tokenizers.Split(Regex(_PIECE), "isolated")
        trainer = trainers.BpeTrainer(
            vocab_size=self.options.vocab_size + 1, special_tokens=[_UNKNOWN], show_progress=False
        )
        lower = self.options.lowercase
        backend.train_from_iterator((_spaced(t.lower() if lower else t) for t in texts), trainer)
        self.load_state_dict({"model": backend.to_str()})

    def state_dict(self) -> dict[str, Any]:
        return {"model": self._backend.to_str()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        from tokenizers import Tokenizer

        self._backend = Tokenizer.from_str(state["model"])
        super().load_state_dict(
            {"vocabulary": sorted(self._backend.get_vocab().keys() - {_UNKNOWN})}
        )

    def split(self, text: str) -> list[str]:
        text = _spaced(text)
        return [text[start:end] for start, end in self._backend.encode(text).offsets]

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(tokens).strip()

    def plain(self, token: str) -> str:
        return token.strip()
