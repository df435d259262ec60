"""Reads plain text: lines, paragraphs and whole documents."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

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
    block: list[str] = []
    first = 0
    for number, cells in chain(lines(file), [(0, dict[str, str]())]):
        line = cells.get("text", "")
        if block and _ends_paragraph(block[-1], line):
            yield first, {"text": _unwrapped(block)}
            block = []
        if line:
            first = first if block else number
            block.append(line)


def _ends_paragraph(line: str, following: str) -> bool:
    """Before a blank line, or at the end of a sentence before a deeper indent."""
    depths = [len(each) - len(each.lstrip()) for each in (line, following)]
    return not following or (depths[1] > depths[0] and line.rstrip()[-1] in ".!?\"'”’")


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
    """Whether it is in paragraphs, whose lines end only where the next word won't fit."""
    text = [line.rstrip() for line in sample]
    pairs = [pair for pair in pairwise(text) if pair[0]]
    breaks = [pair for pair in pairs if not _ends_paragraph(*pair)]
    paragraph_ends = len(pairs) - len(breaks)
    if len(breaks) < 4 or paragraph_ends < max(len(breaks) / 40, 2):
        return False
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = sum(
        len(line) + 1 + len(following.split()[0]) > 0.9 * width for line, following in breaks
    )
    # A list of addresses or names has lines of one word.
    in_a_sentence = sum(
        line[-1] not in ".!?" and not re.fullmatch(r"[!-~]+", line) for line, _ in breaks
    )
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
