"""Gives a file's rows, whatever its format."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from sparring_plugins.data import tables
from sparring_plugins.data.source_file import Row, SourceFile

Format = Literal["lines", "csv", "tsv", "jsonl", "xlsx", "parquet", "document"]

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


def format_of(path: Path, in_folder: bool) -> Format | None:
    """In a folder a text file is one text, and a file of no known kind has no format."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _BY_SUFFIX or not in_folder:
        return _BY_SUFFIX.get(suffix, "lines")
    return "document" if suffix in _DOCUMENTS else None


def rows(file: SourceFile, kind: Format) -> Iterator[Row]:
    readers: dict[Format, Callable[[SourceFile], Iterator[Row]]] = {
        "lines": _lines,
        "csv": partial(tables.delimited, delimiters=",;\t|"),
        "tsv": partial(tables.delimited, delimiters="\t,;"),
        "jsonl": _json,
        "xlsx": tables.workbook,
        "parquet": tables.parquet,
        "document": _document,
    }
    return readers[kind](file)


def _lines(file: SourceFile) -> Iterator[Row]:
    if others := [role for role in file.columns if role != "text"]:
        raise file.error(
            f"plain lines have no `{others[0]}` column. Set data.{others[0]}=null, or set "
            "data.format if this is a table."
        )
    return ((number, {"text": line}) for number, line in enumerate(file.lines(), 1) if line.strip())


def _document(file: SourceFile) -> Iterator[Row]:
    """The whole file is one text. Its one other column, `folder`, names the folder it is in."""
    found, cells = (
        file.require([file.columns["text"][0], "folder"]),
        ["".join(file.lines()), file.path.parent.name],
    )
    yield 1, {role: cells[column] for role, column in found.items()}


def _json(file: SourceFile) -> Iterator[Row]:
    """JSON Lines, or one array. In an array, an item's number stands for its line."""
    lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    first = next(lines, None)
    if first is None:
        return
    records: Iterable[tuple[int, Any]]
    if first[1].lstrip().startswith("["):
        records = enumerate(_parsed(file, "".join(file.lines()), None), 1)
    else:
        records = ((number, _parsed(file, line, number)) for number, line in chain([first], lines))
    places: dict[tuple[str, ...], dict[str, int]] = {}
    for number, given in records:
        record = {file.columns["text"][0]: given} if isinstance(given, str) else given
        if not isinstance(record, dict):
            raise file.error("each record should be a JSON object or a string.", number)
        if (keys := tuple(record)) not in places:
            places[keys] = file.locate(keys, number)
        yield (
            number,
            dict.fromkeys(file.columns)
            | {role: record[keys[place]] for role, place in places[keys].items()},
        )
    if places and not any(len(found) == len(file.columns) for found in places.values()):
        file.require(sorted(set(chain(*places))))


def _parsed(file: SourceFile, text: str, line: int | None) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise file.error(
            f"not one JSON value on a line, nor a JSON array ({error}).", line
        ) from None
