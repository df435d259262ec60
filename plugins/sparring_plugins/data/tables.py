"""Reads tables: CSV, TSV and Excel workbooks."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from sparring_plugins.data.source_file import Row, SourceFile

_ROWS_ABOVE_HEADER = 20
_WELL_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
USUAL_NAME = re.compile(
    r"(?i)0|([a-z]+[ _])?(text|body|sentence|review|content|comment|essay|label|question|answer"
    r"|prompt|response|tweet|caption|message|description)"
)
_Candidate = tuple[int, Any, list[str]]
"""A row that may be the header: its last line, how it was read, and its cells."""


def delimited(file: SourceFile, delimiters: str) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    lines = list(file.lines())
    if not any(line.strip() for line in lines):
        return
    candidates: list[_Candidate] = []
    for index in range(min(len(lines), _ROWS_ABOVE_HEADER)):
        for delimiter in delimiters:  # a quoted name may run over several lines
            reader = csv.reader(
                lines[index : index + 10], delimiter=delimiter, skipinitialspace=True
            )
            cells = next(reader, [])
            candidates.append((index + reader.line_num, delimiter, cells))
    end, delimiter, header = _header(file, candidates)
    end = 0 if file.by_place(header) else end
    records = _records(file, lines[end:], end + 1, delimiter, len(header))

    def checked() -> Iterator[tuple[int, Sequence[Any]]]:
        for number, cells in records:
            if "".join(cells[len(header) :]).strip():
                raise file.error(
                    f"{len(cells)} cells where the header has {len(header)}. Put a text that holds "
                    f"{delimiter!r} in double quotes.",
                    number,
                )
            yield number, cells

    yield from _body(file, header, checked())


def _body(
    file: SourceFile, header: list[str], rows: Iterable[tuple[int, Sequence[Any]]]
) -> Iterator[Row]:
    """With columns given by number, `rows` begin with the first, which may be a header."""
    found, rest = file.require(header), iter(rows)
    leading = list(islice(rest, 50))
    if file.by_place(header):
        filled = [row for row in leading if any(_text(cell) for cell in row[1])]
        if filled and _names_columns([cells for _, cells in filled], found["text"]):
            file.note("begins with a header, which was left out.")
            leading.remove(filled[0])
    for number, row in chain(leading, rest):
        cells = [*row, *[None] * len(header)]
        if not any(map(_text, row)):
            yield number, {}
        elif file.by_place(header) or list(map(_text, row[: len(header)])) != list(
            map(_text, header)
        ):
            # Joined files repeat their header.
            own = {role: _unescaped(cells[column]) for role, column in found.items()}
            if file.whole_rows and not file.by_place(header):
                named = zip(map(_text, header), map(_unescaped, cells), strict=False)
                own["row"] = {name: cell for name, cell in named if name}
            yield number, own


def _names_columns(rows: Sequence[Sequence[Any]], text: int) -> bool:
    """Whether the first row has a usual name over the texts, or a word over a column of numbers."""
    for place, column in enumerate(zip(*rows, strict=False)):
        numbers = [bool(re.fullmatch(r"[-+]?[\d.,]+", _text(cell))) for cell in column]
        if _text(column[0]) and len(rows) > 1 and not numbers[0] and all(numbers[1:]):
            return True
        if place == text and (USUAL_NAME.fullmatch(_text(column[0])) or column[0] == str(place)):
            return True
    return False


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def workbook(file: SourceFile) -> Iterator[Row]:
    """The one sheet that has the text column. A formula gives the value that was saved with it."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(
                io.BytesIO(file.path.read_bytes()), read_only=True, data_only=True
            )
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise file.error(f"this is not an .xlsx workbook, or is damaged ({error}).") from error
    try:
        candidates: list[_Candidate] = []
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs save wrong ones, which would hide rows
            for index, row in enumerate(islice(sheet.values, _ROWS_ABOVE_HEADER)):
                candidates.append((index + 1, sheet, ["" if c is None else str(c) for c in row]))
        titles = {each[1].title for each in candidates if "text" in file.locate(each[2], each[0])}
        if len(titles) > 1:
            raise file.error(f"the sheets {', '.join(sorted(titles))} all have texts. Keep one.")
        if not candidates:
            return
        end, sheet, header = _header(file, candidates)
        rows = enumerate(sheet.values, 1)
        yield from _body(file, header, islice(rows, 0 if file.by_place(header) else end, None))
    finally:
        book.close()


def _unescaped(cell: Any) -> Any:
    """Excel spells the carriage return of a line break as _x000D_."""
    return cell.replace("_x000D_", "") if isinstance(cell, str) else cell


def _header(file: SourceFile, candidates: Sequence[_Candidate]) -> _Candidate:
    """The first row that names the most of the wanted columns, the text's among them."""
    matches = [each for each in candidates if "text" in file.locate(each[2], each[0])]
    if any(file.by_place(each[2]) for each in matches):
        # With no name to look for, the delimiter is the one that most rows agree on.
        shapes = Counter((each[1], len(each[2])) for each in matches)
        balance: Counter[Any] = Counter()
        for _, way, cells in candidates:
            balance[way] += (len(cells) > 1) - (len(cells) == 1)
        if tables := [each for each in matches if balance[each[1]] > 0]:
            return max(tables, key=lambda e: (len(e[2]) > 1) * shapes[e[1], len(e[2])])
        # Most rows are one cell, so a delimiter in a few of them may be part of the text.
        return min(matches, key=lambda each: (each[1] != candidates[0][1], len(each[2])))
    best = max(matches, key=lambda each: len(file.locate(each[2], each[0])), default=None)
    # With no match, the first of the rows with the most cells is likeliest to be the header.
    return best or max(
        (c for c in candidates if c[0] <= 3 or c is candidates[0]), key=lambda each: len(each[2])
    )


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
