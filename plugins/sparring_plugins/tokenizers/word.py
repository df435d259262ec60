"""Words and punctuation in any script, with their spacing kept."""

import re
from collections.abc import Sequence

import sparring
from sparring.kit import GLUE, split_words

_ENGLISH = re.compile(r"[A-Za-z]+|[?.!,]")


class Word(sparring.VocabularyTokenizer):
    """Words and punctuation in any script. Text comes back spaced as it was written.

    Chinese, Japanese, Thai and other scripts without spaces are split into characters.
    """

    class Options(sparring.VocabularyOptions):
        letters_only: bool = False
        """Keep only a to z and the marks ? . ! and the comma, as the FNet paper does."""

    def split(self, text: str) -> list[str]:
        return _ENGLISH.findall(text) if self.options.letters_only else split_words(text)

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens).replace(f"{GLUE} ", GLUE).replace(f" {GLUE}", "").replace(GLUE, "")

    def plain(self, token: str) -> str:
        return token.strip(GLUE)
