"""Words and punctuation in any script, with their spacing kept."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

import sparring

GLUE = "\t"
"""On either side of a token, marks that no space is there. No token holds white space itself."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}_\u200c\u200d]--[{_UNSPACED}]]+"
_PIECE = regex.compile(rf"(?V1)(<unk>|{_LETTERS}(?:(?:['’-]|(?<=\d)[.,:](?=\d)){_LETTERS})*)|(\X)")


@lru_cache(maxsize=2**16)
def _pieces(chunk: str) -> tuple[str, ...]:
    """Split text that has no space. Glue goes on punctuation, so that a word has one form."""
    tokens: list[str] = []
    after_mark = False
    for word, mark in _PIECE.findall(chunk):
        if word and after_mark:
            tokens[-1] += GLUE
            tokens.append(word)
        else:
            tokens.append((GLUE if tokens else "") + (word or mark))
        after_mark = not word
    return tuple(tokens)


def split_words(text: str) -> list[str]:
    """Words and punctuation marks, and single characters of scripts that have no spaces."""
    return [
        token for chunk in unicodedata.normalize("NFC", text).split() for token in _pieces(chunk)
    ]


class Word(sparring.VocabularyTokenizer):
    """Words and punctuation in any script. Text comes back spaced as it was written.

    Chinese, Japanese, Thai and other scripts without spaces are split into characters.
    """

    def split(self, text: str) -> list[str]:
        return split_words(text)

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens).replace(f"{GLUE} ", GLUE).replace(f" {GLUE}", "").replace(GLUE, "")

    def plain(self, token: str) -> str:
        return token.strip(GLUE)
