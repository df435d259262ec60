"""Reads plain text: lines, paragraphs and whole documents."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import sparring
from sparring_plugins.data.source_file import Row, SourceFile

LONGEST_TEXT = 1_000_000
"""In characters."""
FEWEST_TEXTS = 10
"""Fewer than this cannot be split three ways, so long ones are divided first."""


def lines(file: SourceFile) -> Iterator[Row]:
    for role, names in file.columns.items():
        if role != "text" and names[0] not in file.from_path:
            raise file.error(
                f"plain lines have no `{role}` column. Set data.{role}=null, or set data.format "
                "if this is a table."
            )
    for number, line in enumerate(file.lines(), 1):
        yield number, {"text": line} if line.strip() else {}


def paragraphs(file: SourceFile) -> Iterator[Row]:
    for filled, rows in groupby(lines(file), lambda row: bool(row[1])):
        if filled:
            block = list(rows)
            yield block[0][0], {"text": _unwrapped(cells["text"] for _, cells in block)}


def document(file: SourceFile) -> Iterator[Row]:
    """The whole file is one text, unless that would be too long for one."""
    every = [cells.get("text", "\n") for _, cells in lines(file)]
    text = "".join(every)
    if len(text) > LONGEST_TEXT:
        yield from paragraphs(file)
    elif is_wrapped(every):
        yield 1, {"text": "\n\n".join(cells["text"] for _, cells in paragraphs(file))}
    else:
        yield 1, {"text": text}


def is_wrapped(sample: Sequence[str]) -> bool:
    """Whether blank lines part paragraphs, whose lines end only where the next word won't fit."""
    text = [line.rstrip() for line in sample]
    breaks = [(line, following) for line, following in pairwise(text) if line and following]
    paragraph_ends = sum(bool(line) and not following for line, following in pairwise(text))
    if len(breaks) < 4 or paragraph_ends < max(len(breaks) / 40, 2):
        return False
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = sum(
        len(line) + 1 + len(following.split()[0]) > 0.9 * width for line, following in breaks
    )
    in_a_sentence = sum(line[-1] not in ".!?" for line, _ in breaks)
    return 30 <= width <= 130 and full > 0.85 * len(breaks) and in_a_sentence > 0.6 * len(breaks)


def divided(examples: Sequence[sparring.Example], language: str) -> list[sparring.Example]:
    """A few long texts as their paragraphs or, if those are few too, their lines or sentences."""
    for split in (
        re.compile(r"\n\s*\n").split,
        str.splitlines,
        lambda text: sparring.split_sentences(text, language),
    ):
        parts = [
            each._replace(text=p.strip())
            for each in examples
            for p in split(each.text)
            if p.strip()
        ]
        if len(parts) >= FEWEST_TEXTS:
            return parts
    return list(examples)


def _unwrapped(block: Iterable[str]) -> str:
    return sparring.join_sentences(sparring.with_space(line.strip()) for line in block)
