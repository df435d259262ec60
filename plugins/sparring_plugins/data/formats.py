"""Reads a file's rows: plain lines, delimited tables and JSON Lines."""

import codecs
import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import chardet

import sparring

Format = Literal["lines", "csv", "tsv", "jsonl"]
Row = tuple[int, dict[str, Any]]
"""A line number, and that row's cells by role: `text`, and any of `label`, `group`, `split`."""

_BY_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256)),
    *("gb18030", "big5"),
]
"""What editors and spreadsheets save. Rarer ones would mostly be wrong guesses."""
_ROWS_ABOVE_HEADER = 20
_WELL_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


@dataclass(frozen=True)
class Reader:
    """One file, and the columns wanted from it: for each role, the names it may go by."""

    path: Path
    columns: dict[str, Sequence[str]]
    encoding: str | None = None
    format: Format | None = None
    notes: list[str] = field(default_factory=list)

    def rows(self) -> Iterator[Row]:
        suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        kind = self.format or _BY_SUFFIX.get(suffix, "lines")
        # Universal newlines, unlike str.splitlines, leave form feeds and U+2028 inside a text.
        lines = list(io.StringIO(self._text(), newline=None))
        if not any(line.strip() for line in lines):
            raise self._error("the file is empty.")
        if kind == "lines":
            return self._plain(lines)
        return self._json(lines) if kind == "jsonl" else self._table(lines, kind)

    def _error(self, message: str, line: int | None = None) -> sparring.UsageError:
        return sparring.UsageError(f"{self.path}{f', line {line}' if line else ''}: {message}")

    def _text(self) -> str:
        try:
            raw = self.path.read_bytes()
            if self.path.suffix.lower() == ".gz":
                raw = gzip.decompress(raw)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self._error(f"the gzip file is truncated or damaged ({error}).") from error
        except OSError as error:
            raise self._error(f"cannot be read: {error.strerror}.") from error
        found = (
            None
            if self.encoding
            else chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)
        )
        encoding = found["encoding"] if found else self.encoding
        if encoding is None:
            raise self._error("this is not a text file. Give plain lines, CSV, TSV or JSON Lines.")
        if found and not encoding.lower().startswith(("utf", "ascii")):
            self.notes.append(f"{self.path.name} looks like {encoding}. If not, set data.encoding.")
        try:
            # Windows itself writes the five bytes that its own Western code page leaves undefined.
            errors = "replace" if codecs.lookup(encoding).name == "cp1252" else "strict"
            return raw.decode(encoding, errors).lstrip("\ufeff")
        except LookupError:
            raise self._error(f"there is no encoding called {encoding!r}.") from None
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            raise self._error(
                f"this is not {encoding}. Change or remove `encoding`.", line
            ) from None

    def _plain(self, lines: list[str]) -> Iterator[Row]:
        if others := [role for role in self.columns if role != "text"]:
            raise self._error(
                f"plain lines have no `{others[0]}` column. Set data.{others[0]}=null, or set "
                "data.format if this is a table."
            )
        return ((number, {"text": line}) for number, line in enumerate(lines, 1) if line.strip())

    def _json(self, lines: list[str]) -> Iterator[Row]:
        present: set[str] = set()
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise self._error(f"not one JSON value on a line ({error}).", number) from None
            record = {self.columns["text"][0]: record} if isinstance(record, str) else record
            if not isinstance(record, dict):
                raise self._error("each line should be a JSON object or a string.", number)
            keys = list(record)
            present.update(keys)
            found = self._locate(keys, number)
            yield (
                number,
                {
                    role: record[keys[found[role]]] if role in found else None
                    for role in self.columns
                },
            )
        self._require(sorted(present))

    def _table(self, lines: list[str], kind: Format) -> Iterator[Row]:
        csv.field_size_limit(2**31 - 1)
        start, delimiter, header = self._header(lines, kind)
        found = self._locate(header, start + 1)
        for number, cells in self._records(lines, start + 1, delimiter, len(header)):
            if not "".join(cells).strip():
                continue
            if "".join(cells[len(header) :]).strip():
                raise self._error(
                    f"{len(cells)} cells where the header has {len(header)}. Put a text that holds "
                    f"{delimiter!r} in double quotes.",
                    number,
                )
            cells += [""] * (len(header) - len(cells))
            yield number, {role: cells[column] for role, column in found.items()}

    def _header(self, lines: list[str], kind: Format) -> tuple[int, str, list[str]]:
        """The first row that names the text column, under whichever delimiter shows it."""
        delimiters = "\t,;" if kind == "tsv" else ",;\t|"
        candidates = [
            (
                index,
                delimiter,
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []),
            )
            for index, line in islice(enumerate(lines), _ROWS_ABOVE_HEADER)
            for delimiter in delimiters
        ]
        matches = [each for each in candidates if "text" in self._locate(each[2], each[0] + 1)]
        best = max(matches, key=lambda each: len(self._locate(each[2], each[0] + 1)), default=None)
        # With no match, the first of the rows with the most cells is likeliest to be the header.
        best = best or max(candidates[: 3 * len(delimiters)], key=lambda each: len(each[2]))
        self._require(best[2])
        return best

    def _records(
        self, lines: list[str], start: int, delimiter: str, width: int
    ) -> Iterator[tuple[int, list[str]]]:
        body = lines[start:]
        if delimiter == "\t" and all(
            line.count("\t") == width - 1 for line in body if line.strip()
        ):
            # Each line is a whole row, so an unclosed quote is text and swallows no later row.
            whole_rows = [line.rstrip("\n").split("\t") for line in body]
            if width > 1 or not any(row[0].startswith('"') for row in whole_rows):
                for number, row in enumerate(whole_rows, start=start + 1):
                    quoted = map(_WELL_QUOTED.fullmatch, row)
                    yield (
                        number,
                        [
                            m[1].replace('""', '"') if m else c
                            for m, c in zip(quoted, row, strict=True)
                        ],
                    )
                return
        reader = csv.reader(body, delimiter=delimiter, strict=True, skipinitialspace=True)
        number = start + 1
        try:
            for cells in reader:
                yield number, cells
                number = start + reader.line_num + 1
        except csv.Error as error:
            raise self._error(
                f'a quoted cell is not closed properly ({error}). Write a quote in a cell as "".',
                number,
            ) from None

    def _locate(self, names: Sequence[str], line: int) -> dict[str, int]:
        """Each role's place among `names`. An exact name wins, then any case and spacing."""
        found = {}
        for role, wanted in self.columns.items():
            for name in wanted:
                places = [i for i, each in enumerate(names) if each == name]
                places = places or [
                    i for i, each in enumerate(names) if _loose(each) == _loose(name)
                ]
                if len(places) > 1:
                    raise self._error(f"more than one column is called {name!r}.", line)
                if places:
                    found[role] = places[0]
                    break
        return found

    def _require(self, names: Sequence[str]) -> None:
        for role in self.columns.keys() - self._locate(names, 1).keys():
            name = self.columns[role][0]
            advice = sparring.suggest(name, (each.strip()[:40] for each in names if each.strip()))
            raise self._error(
                f"there is no column {name!r}. Name one with data.{role}=NAME. {advice} "
                "For a file with no header and a text on each line, set data.format=lines."
            )


def _loose(name: str) -> str:
    return "_".join(name.casefold().split())
