"""Splits a text into sentences that can be rearranged and joined again."""

from collections.abc import Iterable

import sentencex


def split_sentences(text: str) -> tuple[str, ...]:
    """A text's sentences, each with the space that follows it.

    The last gets a space too, in case it is moved, unless the text is written without spaces.
    """
    text = text.strip().encode(errors="replace").decode()  # sentencex refuses lone surrogates
    sentences: list[str] = []
    for piece in sentencex.segment("en", text):
        if piece.isspace() and sentences:
            sentences[-1] += piece
        else:
            sentences.append(piece)
    if sentences and " " in text:
        sentences[-1] += " "
    return tuple(sentences) or (text,)


def join_sentences(sentences: Iterable[str]) -> str:
    return "".join(sentences).strip()
