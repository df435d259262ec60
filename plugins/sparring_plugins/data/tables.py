"""Reads tables: CSV, TSV, Excel workbooks and Parquet."""

import csv
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from sparring_plugins.data.source_file import Row, SourceFile

_ROWS_ABOVE_HEADER = 20
_WELL_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_Candidate = tuple[int, Any, list[str]]
"""A row that may be the header: its index, how it was read, and its cells."""


def delimited(file: SourceFile, delimiters: str) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    lines = list(file.lines())
    if not any(line.strip() for line in lines):
        return
    candidates = [
        (index, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
        for index, line in enumerate(lines[:_ROWS_ABOVE_HEADER])
        for delimiter in delimiters
    ]
    start, delimiter, header = _header(file, candidates)
    found = file.require(header)
    for number, cells in _records(file, lines[start + 1 :], start + 2, delimiter, len(header)):
        if not "".join(cells).strip():
            continue
        if "".join(cells[len(header) :]).strip():
            raise file.error(
                f"{len(cells)} cells where the header has {len(header)}. Put a text that holds "
                f"{delimiter!r} in double quotes.",
                number,
            )
        cells += [""] * (len(header) - len(cells))
        yield number, {role: cells[column] for role, column in found.items()}


def workbook(file: SourceFile) -> Iterator[Row]:
    """The one sheet that has the text column. A formula gives the value that was saved with it."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file.path, read_only=True, data_only=True)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise file.error(f"this is not an .xlsx workbook, or is damaged ({error}).") from error
    try:
        candidates: list[_Candidate] = []
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs save wrong ones, which would hide rows
            for index, row in enumerate(islice(sheet.values, _ROWS_ABOVE_HEADER)):
                candidates.append((index, sheet, ["" if c is None else str(c) for c in row]))
        titles = {
            each[1].title for each in candidates if "text" in file.locate(each[2], each[0] + 1)
        }
        if len(titles) > 1:
            raise file.error(f"the sheets {', '.join(sorted(titles))} all have texts. Keep one.")
        if not candidates:
            return
        start, sheet, header = _header(file, candidates)
        found = file.require(header)
        for number, row in islice(enumerate(sheet.values, 1), start + 1, None):
            if any(cell is not None for cell in row):
                cells = list(chain(row, [None] * len(header)))
                yield number, {role: _unescaped(cells[column]) for role, column in found.items()}
    finally:
        book.close()


def parquet(file: SourceFile) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(file.path) as table:
            names = table.schema_arrow.names
            wanted = {role: names[place] for role, place in file.require(names).items()}
            batches = table.iter_batches(1024, columns=list(set(wanted.values())))
            for number, row in enumerate(chain.from_iterable(b.to_pylist() for b in batches), 1):
                yield number, {role: row[name] for role, name in wanted.items()}
    except (OSError, pyarrow.ArrowException) as error:
        raise file.error(f"this is not a Parquet file, or is damaged ({error}).") from error


def _unescaped(cell: Any) -> Any:
    """Excel spells the carriage return of a line break as _x000D_."""
    return cell.replace("_x000D_", "") if isinstance(cell, str) else cell


def _header(file: SourceFile, candidates: Sequence[_Candidate]) -> _Candidate:
    """The first row that names the most of the wanted columns, the text's among them."""
    matches = [each for each in candidates if "text" in file.locate(each[2], each[0] + 1)]
    best = max(matches, key=lambda each: len(file.locate(each[2], each[0] + 1)), default=None)
    # With no match, the first of the rows with the most cells is likeliest to be the header.
    return best or max((c for c in candidates if c[0] < 3), key=lambda each: len(each[2]))


def _records(
    file: SourceFile, body: list[str], first: int, delimiter: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    if delimiter == "\t" and all(line.count("\t") == width - 1 for line in body if line.strip()):
        # Each line is a whole row, so an unclosed quote is text and swallows no later row.
        whole_rows = [line.rstrip("\n").split("\t") for line in body]
        if width > 1 or not any(row[0].startswith('"') for row in whole_rows):
            for number, row in enumerate(whole_rows, start=first):
                yield number, list(map(_unquoted, row))
            return
    reader = csv.reader(body, delimiter=delimiter, strict=True, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise file.error(
            f'a quoted cell is not closed properly ({error}). Write a quote in a cell as "".',
            number,
        ) from None


def _unquoted(cell: str) -> str:
    match = _WELL_QUOTED.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell
