"""The oracle's tokenizer."""

from collections.abc import Iterable, Sequence

from pydantic import PositiveInt

import sparring


class Ids(sparring.Tokenizer):
    """Space-separated ids, all texts of one length, with no end token. Id 0 also starts a text."""

    class Options(sparring.Options):
        vocab_size: PositiveInt = 5000
        """How many ids there are."""
        length: PositiveInt = 20
        """Tokens in every text."""

    start = 0
    end = None
    too_long = "truncate"

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        self.size = self.outputs = self.options.vocab_size
        self.max_length = self.options.length
        self._ids = {str(i): i for i in range(self.size)}

    def split(self, text: str) -> list[str]:
        return text.split()

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)

    def encode(self, text: str) -> list[int]:
        try:
            return [self._ids[token] for token in text.split()]
        except KeyError as error:
            raise sparring.UsageError(
                f"These texts are made of ids from 0 to {self.size - 1}, and {error} is not one."
            ) from None

    def spell(self, ids: Iterable[int]) -> list[str]:
        return list(map(str, ids))
