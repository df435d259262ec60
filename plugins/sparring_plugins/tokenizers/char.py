"""For names, formulas and other texts whose words are to be invented."""

import unicodedata
from collections.abc import Sequence

from pydantic import PositiveInt

import sparring


class Char(sparring.VocabularyTokenizer):
    """One token per character, spaces included."""

    class Options(sparring.VocabularyOptions):
        max_length: PositiveInt = 200
        """The most characters in a text."""

    def split(self, text: str) -> list[str]:
        return list(unicodedata.normalize("NFC", text))

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(tokens)
