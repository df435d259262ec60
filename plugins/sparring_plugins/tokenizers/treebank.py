"""Words as the Penn Treebank has them."""

import re
from collections.abc import Sequence

import sparring
from sparring.kit import GLUE, split_words

_APART = re.compile(r"(?i)(n't\b|'(?:s|m|d|ll|re|ve)\b|``|''|--|\.\.\.)")


class Treebank(sparring.VocabularyTokenizer):
    """Words and punctuation, with 's and n't apart, as nltk and most published BLEU have them.

    It reads raw and tokenised text alike, and writes the tokens with spaces between them.
    """

    def split(self, text: str) -> list[str]:
        tokens: list[str] = []
        for place, part in enumerate(_APART.split(text)):
            tokens += [part] if place % 2 else (each.strip(GLUE) for each in split_words(part))
        return tokens

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)
