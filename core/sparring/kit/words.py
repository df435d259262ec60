"""Splits text in any script into words and punctuation."""

import unicodedata
from functools import lru_cache

import regex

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


@lru_cache(maxsize=2**16)
def _terms(chunk: str) -> tuple[str, ...]:
    tokens = (token.strip(GLUE) for token in _pieces(chunk))
    return tuple(token for token in tokens if token[0].isalnum())


def terms(text: str) -> list[str]:
    """A text's words in lower case, without punctuation."""
    chunks = unicodedata.normalize("NFC", text).lower().split()
    return [term for chunk in chunks for term in _terms(chunk)]
