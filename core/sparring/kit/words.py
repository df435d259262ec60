"""Splits text in any script into words and punctuation."""

import unicodedata
from functools import lru_cache
from itertools import chain

import regex

GLUE = "\t"
"""On either side of a token, marks that no space is there. No token holds white space itself."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}_\u200c\u200d]--[{_UNSPACED}]]+"
_PIECE = regex.compile(rf"(?V1)(<unk>|{_LETTERS}(?:(?:['’-]|(?<=\d)[.,:](?=\d)){_LETTERS})*)|(\X)")
_BREAK = regex.compile(r"(\n\s*)")
_MARKS = {"\n": "\x1e", " ": "\x1f", "\t": "\x0b"}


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


def split_words(text: str, layout: bool = False) -> list[str]:
    """Words and punctuation marks, and single characters of scripts that have no spaces.

    With `layout`, a line break and the indentation after it are a token too.
    """
    if layout and "\n" in text:
        return [
            t
            for c in with_layout(text)
            for t in ((GLUE + c + GLUE,) if c.isspace() else _pieces(c))
        ]
    return list(chain.from_iterable(map(_pieces, unicodedata.normalize("NFC", text).split())))


@lru_cache(maxsize=2**16)
def _terms(chunk: str) -> tuple[str, ...]:
    tokens = (token.strip(GLUE) for token in _pieces(chunk))
    return tuple(token for token in tokens if token[0].isalnum())


def terms(text: str) -> list[str]:
    """A text's words in lower case, without punctuation."""
    chunks = unicodedata.normalize("NFC", text).lower().split()
    return list(chain.from_iterable(map(_terms, chunks)))


def loose_name(name: str) -> str:
    """One spelling for a name typed in any case, width or spacing, or with a full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def with_layout(text: str) -> list[str]:
    """What `text.split()` gives, and a mark for each line break with the indentation after it.

    A mark is made of white space that is neither a space nor `GLUE`. `show_layout` reverses it.
    """
    parts = _BREAK.split(unicodedata.normalize("NFC", text).strip())
    chunks = parts[0].split()
    for gap, line in zip(parts[1::2], parts[2::2], strict=True):
        indent = "".join(_MARKS.get(each, "") for each in gap.rpartition("\n")[2])
        chunks += [_MARKS["\n"] * min(gap.count("\n"), 3) + indent, *line.split()]
    return chunks


def show_layout(text: str) -> str:
    """A text with its marks of layout as the line breaks and indentation that they stand for."""
    for space, mark in _MARKS.items():
        text = text.replace(mark, space)
    return text
