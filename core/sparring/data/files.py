"""Finding, comparing and writing files."""

import hashlib
import os
import secrets
from itertools import count
from pathlib import Path

from sparring.errors import UsageError


def data_folder() -> Path:
    """Where shipped recipes look for data, and the only place that downloads are written."""
    return Path(os.environ.get("SPARRING_DATA") or "data").expanduser().resolve()


def digest(path: Path) -> str:
    """The sha256 of a file, or one of all the files in a folder."""
    if path.is_dir():
        files = sorted(each for each in path.rglob("*") if each.is_file())
        listing = [(each.relative_to(path).as_posix(), digest(each)) for each in files]
        return hashlib.sha256(repr(listing).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_durably(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_file(path: Path, text: str) -> None:
    """Replace a file whole or not at all. If it is a link, its target is left alone."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        write_durably(draft, text.encode(errors="replace"))
        draft.replace(path)
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def unused_folder(name: str) -> Path:
    """The first of runs/NAME-1, runs/NAME-2 and so on that does not exist."""
    return next(path for n in count(1) if not (path := Path("runs", f"{name}-{n}")).exists())
