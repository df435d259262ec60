"""Tells a file's format, and gives its rows."""

import csv
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Literal

from sparring_plugins.data import prose, records, tables
from sparring_plugins.data.source_file import Row, SourceFile

Format = Literal["lines", "paragraphs", "document", "csv", "tsv", "jsonl", "xlsx", "parquet"]

READERS: dict[Format, Callable[[SourceFile], Iterator[Row]]] = {
    "lines": prose.lines,
    "paragraphs": prose.paragraphs,
    "document": prose.document,
    "csv": partial(tables.delimited, delimiters=",;\t|"),
    "tsv": partial(tables.delimited, delimiters="\t,;"),
    "jsonl": records.from_json,
    "xlsx": tables.workbook,
    "parquet": records.from_parquet,
}
_BY_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_DOCUMENTS = (".txt", ".text", ".md", "")
_LINES_LOOKED_AT = 2000


def format_of(file: SourceFile, in_folder: bool) -> Format | None:
    """In a folder a text file is one text, and a file of no known kind has no format."""
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    if in_folder:
        return "document" if file.suffix in _DOCUMENTS else None
    kind = _by_content(file, list(islice(file.lines(), _LINES_LOOKED_AT)))
    if kind != "lines":
        file.note(f"was read as {kind}. If each line is a text, set data.format=lines.")
    return kind


def _by_content(file: SourceFile, sample: list[str]) -> Format:
    filled = [line.strip() for line in sample if line.strip()]
    if not filled:
        return "lines"
    if filled[0] in ("[", "{") or (
        filled[0].startswith(("{", "[{")) and records.is_json(filled[0])
    ):
        return "jsonl"
    if len(filled) > 1 and sum("\t" in line for line in filled) > 0.9 * len(filled):
        return "tsv"
    for delimiter in "\t,;|":
        header, *rows = csv.reader((line[:10_000] for line in filled[:10]), delimiter=delimiter)
        named = "text" in file.locate(header, 1) or any(map(tables.USUAL_NAME.fullmatch, header))
        if (
            len(header) > 1
            and named
            and 2 * sum(len(row) == len(header) for row in rows) >= len(rows)
        ):
            return "tsv" if delimiter == "\t" else "csv"
    return "paragraphs" if prose.is_wrapped(sample) else "lines"
