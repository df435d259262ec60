"""Finding, comparing and writing files."""

import atexit
import hashlib
import os
import re
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import BinaryIO

from sparring.errors import UsageError

_LITTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")


def data_folder() -> Path:
    """Where shipped recipes look for data, and the only place that downloads are written."""
    return Path(os.environ.get("SPARRING_DATA") or "data").expanduser().resolve()


def digest(path: Path, litter: bool = False) -> str:
    """The sha256 of a file, or one of a folder's files. What Finder and Explorer leave counts
    only with `litter`."""
    if path.is_dir():
        files = sorted(
            p for p in path.rglob("*") if p.is_file() and (litter or not _LITTER.fullmatch(p.name))
        )
        listing = [(each.relative_to(path).as_posix(), digest(each)) for each in files]
        return hashlib.sha256(repr(listing).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def located(path: Path, folder: Path) -> Path:
    """A recipe's path in full. A pipe, or - for standard input, becomes a temporary file."""
    if str(path) == "-":
        return _saved(sys.stdin.buffer, "standard-input")
    path = folder / path.expanduser()
    return _saved(path, path.name) if path.is_fifo() else path.resolve()


def passing_folder() -> Path:
    """A folder for data that came from no file. It is removed when the process ends."""
    folder = tempfile.mkdtemp(prefix="sparring-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder).resolve()


@cache
def _saved(pipe: Path | BinaryIO, name: str) -> Path:
    folder = passing_folder()
    with (
        pipe.open("rb") if isinstance(pipe, Path) else nullcontext(pipe) as source,
        Path(folder, name).open("wb") as copy,
    ):
        shutil.copyfileobj(source, copy)
    return Path(folder, name).resolve()


def rename(source: Path, target: Path) -> Path:
    """Windows refuses while another process, such as a reader or a scanner, has either open."""
    for wait in (0.01, 0.1, 0.5, 2.0):
        try:
            return source.replace(target)
        except PermissionError:
            time.sleep(wait)
    return source.replace(target)


def write_durably(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_file(path: Path, text: str | bytes) -> None:
    """Replace a file whole or not at all. If it is a link, its target is left alone."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        write_durably(draft, text.encode(errors="replace") if isinstance(text, str) else text)
        rename(draft, path)
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which gets this path only once it is whole."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UsageError(f"{path} exists and is never overwritten. Choose another folder.")
    draft = path.resolve().with_name(f".{path.name}.{secrets.token_hex(4)}")
    draft.mkdir(parents=True)
    try:
        yield draft
        if path.exists():
            path.rmdir()
        rename(draft, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def unused_folder(name: str) -> Path:
    """Make the first of runs/NAME-1, runs/NAME-2 and so on that no other run has made."""
    for number in count(1):
        with suppress(FileExistsError):
            (path := Path("runs", f"{name}-{number}")).mkdir(parents=True)
            break
    return path
