"""One file to read: its lines as text, the columns wanted from it, and errors that name it."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import chardet

import sparring

Row = tuple[int, dict[str, Any]]
"""A line number, and that row's cells by role: `text`, and any of `label`, `group`, `split`."""

LONGEST_LINE = 200_000_000
"""In characters. A JSON array may be all one line."""
_BYTES_TO_DETECT = 2**25
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256)),
    *("gb18030", "big5"),
]
"""What editors and spreadsheets save. Rarer ones would mostly be wrong guesses."""


@dataclass(frozen=True)
class SourceFile:
    path: Path
    columns: dict[str, Sequence[str]]
    """For each role, the names that its column may go by."""
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)

    def error(self, message: str, line: int | None = None) -> sparring.UsageError:
        return sparring.UsageError(f"{self.path}{f', line {line}' if line else ''}: {message}")

    def lines(self) -> Iterator[str]:
        """Each line, ending in a line feed whatever the file has. Form feeds stay inside a line."""
        number, encoding = 0, self.encoding
        try:
            encoding = encoding or self._detected()
            # Windows itself writes the five bytes that its own Western code page leaves undefined.
            errors = "replace" if codecs.lookup(encoding).name == "cp1252" else "strict"
            with io.TextIOWrapper(self._open(), encoding, errors) as file:
                for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
                    if len(line) == LONGEST_LINE:
                        raise self.error(f"a line may have {LONGEST_LINE:,} characters.", number)
                    yield line.lstrip("\ufeff")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"the gzip file is truncated or damaged ({error}).") from error
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror}.") from error
        except LookupError:
            raise self.error(f"there is no encoding called {encoding!r}.") from None
        except UnicodeDecodeError as error:
            place = number + error.object.count(b"\n", 0, error.start) + 1
            raise self.error(f"this is not {encoding}. Set data.encoding rightly.", place) from None

    def locate(self, names: Sequence[str], line: int) -> dict[str, int]:
        """Each role's place among `names`. An exact name wins, then any case and spacing."""
        found = {}
        for role, wanted in self.columns.items():
            for name in wanted:
                places = [i for i, each in enumerate(names) if each == name]
                places = places or [i for i, e in enumerate(names) if _loose(e) == _loose(name)]
                if len(places) > 1:
                    raise self.error(f"more than one column is called {name!r}.", line)
                if places:
                    found[role] = places[0]
                    break
        return found

    def require(self, names: Sequence[str]) -> dict[str, int]:
        """As `locate`, with an error if a column is missing."""
        found = self.locate(names, 1)
        for role in [role for role in self.columns if role not in found]:
            name = self.columns[role][0]
            advice = sparring.suggest(name, (each.strip()[:40] for each in names if each.strip()))
            other = (
                "For a file with no header and a text on each line, set data.format=lines."
                if role == "text"
                else f"If there is none, set data.{role}=null."
            )
            raise self.error(
                f"there is no column {name!r}. Name one with data.{role}=NAME. {advice} {other}"
            )
        return found

    def _open(self) -> IO[bytes]:
        opener: Any = gzip.open if self.path.suffix.lower() == ".gz" else open
        file: IO[bytes] = opener(self.path, "rb")
        return file

    def _detected(self) -> str:
        with self._open() as file:
            start = file.read(_BYTES_TO_DETECT + 4)
        found = chardet.detect(start, max_bytes=_BYTES_TO_DETECT, include_encodings=_ENCODINGS)
        encoding = found["encoding"] if start else "ascii"
        if encoding is None:
            raise self.error("this is not a text file, nor named as .xlsx or .parquet.")
        if not encoding.lower().startswith(("utf", "ascii")):
            self.notes.append(f"{self.path.name} looks like {encoding}. If not, set data.encoding.")
        return "utf-8" if encoding == "ascii" else encoding


def _loose(name: str) -> str:
    return "_".join(name.casefold().split())
