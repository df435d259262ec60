"""One file to read: its lines as text, the columns wanted from it, and errors that name it."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any

import chardet

import sparring

Row = tuple[int, dict[str, Any]]
"""A line number, and that row's cells by role: `text`, and any of `label`, `group`, `split`,
`prompt`. `row` may hold every cell by its name. A blank line has no cells."""

LONGEST_LINE = 200_000_000
"""In characters. A JSON array may be all one line."""
_BYTES_TO_DETECT = 2**25
_ENCODINGS = [
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-8", "gb18030", "big5"),
    *(f"cp{page}" for page in (874, 932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256)),
]
"""What editors and spreadsheets save. Rarer ones would mostly be wrong guesses."""


def _zstandard(file: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _zstandard,
}


@dataclass(frozen=True)
class SourceFile:
    path: Path | zipfile.Path
    columns: dict[str, Sequence[str]]
    """For each role, the names that its column may go by."""
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)
    whole_rows: bool = False
    """Whether every column is wanted, besides those that have roles."""
    text_key: str = "text"
    """The option that named the column which has the role `text`."""

    @property
    def suffix(self) -> str:
        """Its extension, less that of any compression."""
        name = PurePath(self.path.name.lower())
        return name.with_suffix("").suffix if name.suffix in _UNPACKERS else name.suffix

    @property
    def from_path(self) -> dict[str, str]:
        """The columns that its place gives it: `folder`, and any such as Spark's `year=2020/`."""
        folders = PurePath(str(self.path)).parts[:-1]
        named = dict(each.split("=", 1) for each in folders if "=" in each)
        return {"folder": folders[-1] if folders else "", **named}

    def error(self, message: str, line: int | None = None) -> sparring.UsageError:
        return sparring.UsageError(f"{self.path}{f', line {line}' if line else ''}: {message}")

    def note(self, message: str) -> None:
        """Tell the user how this file was read. A folder of many files tells of the first few."""
        if (told := f"{self.path.name} {message}") not in self.notes and len(self.notes) < 10:
            self.notes.append(told)

    def lines(self) -> Iterator[str]:
        """Each line, ending in a line feed whatever the file has. Form feeds stay inside a line."""
        number, encoding = 0, self.encoding
        try:
            encoding = encoding or self._detected()
            # Windows itself writes the five bytes that its own Western code page leaves undefined.
            errors = "replace" if codecs.lookup(encoding).name == "cp1252" else "strict"
            with (
                self.path.open("rb") as raw,
                io.TextIOWrapper(self._unpacked(raw), encoding, errors) as file,
            ):
                for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
                    if len(line) == LONGEST_LINE:
                        raise self.error(f"a line may have {LONGEST_LINE:,} characters.", number)
                    yield line.lstrip("\ufeff")
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            if reason := getattr(error, "strerror", None):
                raise self.error(f"cannot be read: {reason}.") from error
            raise self.error(f"the packed file is truncated or damaged ({error}).") from error
        except LookupError:
            raise self.error(f"there is no encoding called {encoding!r}.") from None
        except UnicodeDecodeError as error:
            raise self.error(
                f"this is not {encoding}. Correct this line, or set data.encoding to the file's "
                "encoding.",
                number + error.object.count(b"\n", 0, error.start) + 1,
            ) from None

    def locate(self, names: Sequence[str], line: int) -> dict[str, int]:
        """Each role's place among `names`. An exact name wins, then any case and spacing."""
        found = {}
        for role, wanted in self.columns.items():
            for name in wanted:
                places = [i for i, each in enumerate(names) if each == name]
                places = places or [i for i, e in enumerate(names) if _loose(e) == _loose(name)]
                # A number is a place, unless the names are numbers too, as pandas writes them.
                if _is_place(name, names) and list(names) != [str(n) for n in range(len(names))]:
                    places = [int(name) - 1]
                if len(places) > 1:
                    raise self.error(f"more than one column is called {name!r}.", line)
                if places:
                    found[role] = places[0]
                    break
        return found

    def by_place(self, names: Sequence[str]) -> bool:
        """Whether no column is wanted by name, so that the file need have no header."""
        wanted = [each[0] for each in self.columns.values() if each[0] not in self.from_path]
        return all(_is_place(name, names) for name in wanted)

    def require(self, names: Sequence[str], keyed: bool = False) -> dict[str, int]:
        """As `locate`, with an error if a column is missing. `keyed` records have no header."""
        found = self.locate(names, 1)
        for role, (name, *_) in self.columns.items():
            if role in found or (role != "text" and name in self.from_path):
                continue
            advice = sparring.suggest(name, (each.strip()[:40] for each in names if each.strip()))
            other = "" if role == "text" else f"If there is none, set data.{role}=null."
            if role == "text" and "prompt" in found:
                other = "If the file has only prompts, set data.text=null."
            elif role == "text" and not keyed:
                longest = max(range(len(names)), key=lambda i: len(names[i]), default=0) + 1
                other = (
                    f"If the file has no header, give the column's number, as in "
                    f"data.{self.text_key}={longest}. If each whole line is a text, set "
                    "data.format=lines."
                )
            key = self.text_key if role == "text" else role
            raise self.error(
                f"there is no column {name!r}. Name one with data.{key}=NAME. {advice} {other}"
            )
        return found

    def _unpacked(self, raw: IO[bytes]) -> IO[bytes]:
        unpack = _UNPACKERS.get(PurePath(self.path.name.lower()).suffix)
        return unpack(raw) if unpack else raw

    def _detected(self) -> str:
        with self.path.open("rb") as raw:
            start = self._unpacked(raw).read(_BYTES_TO_DETECT + 4)
        # What is mostly UTF-8 is UTF-8: a guess would garble its good lines for a stray byte.
        text = start.decode(errors="replace")
        beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
        if "\0" not in text and 2 * text.count("\ufffd") <= beyond_ascii:
            return "utf-8"
        found = chardet.detect(start, max_bytes=_BYTES_TO_DETECT, include_encodings=_ENCODINGS)
        if (encoding := found["encoding"]) is None:
            raise self.error("this is not a text file, nor named as .xlsx or .parquet.")
        if not encoding.lower().startswith("utf"):
            self.note(f"looks like {encoding}. If it is not, set data.encoding.")
        return encoding


def _is_place(name: str, names: Sequence[str]) -> bool:
    return name.isdecimal() and 1 <= int(name) <= len(names)


def _loose(name: str) -> str:
    return "_".join(name.casefold().split())
