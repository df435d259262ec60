"""Splits a text into sentences that can be rearranged and joined again."""

import unicodedata
from collections.abc import Iterable

import sentencex


def with_space(sentence: str) -> str:
    """A sentence with the space that would follow it. Chinese and Japanese take none."""
    wide = not sentence or unicodedata.east_asian_width(sentence[-1]) in "WF"
    return sentence if wide else sentence + " "


def split_sentences(text: str, language: str = "en") -> tuple[str, ...]:
    """A text's sentences, each with the space that follows it, the last too in case it is moved."""
    text = text.strip().encode(errors="replace").decode()  # sentencex refuses lone surrogates
    sentences: list[str] = []
    for piece in sentencex.segment(language, text):
        if piece.isspace() and sentences:
            sentences[-1] += piece
        else:
            sentences.append(piece)
    return (*sentences[:-1], with_space(sentences[-1])) if sentences else (text,)


def join_sentences(sentences: Iterable[str]) -> str:
    """The reverse of `split_sentences`."""
    return "".join(sentences).strip()
