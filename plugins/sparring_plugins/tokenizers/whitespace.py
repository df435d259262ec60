"""For corpora that are already tokenised."""

from collections.abc import Sequence

import sparring


class Whitespace(sparring.VocabularyTokenizer):
    """Whatever lies between spaces, for text that is already tokenised."""

    def split(self, text: str) -> list[str]:
        return text.split()

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)
