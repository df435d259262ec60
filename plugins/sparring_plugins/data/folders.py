"""Finds the files that a path stands for, in folders and zip files."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import sparring

AnyPath = Path | zipfile.Path
ABOUT_THE_FOLDER = re.compile(r"(?i)(read_?me|licen[cs]e|copying|changelog|notice|source)(\.\w+)?")
_HIDDEN = re.compile(
    r"\..*|~\$.*|__MACOSX|_(SUCCESS|(common_)?metadata|started_.*|committed_.*|temporary|delta_log)|Thumbs\.db|desktop\.ini"
)
"""What systems, Office and Spark leave behind."""


def files_of(path: Path) -> tuple[list[AnyPath], bool]:
    """The files, and whether they are a folder's. A zip of one file stands for that file."""
    if path.is_dir():
        return list(_walk(path)), True
    if path.suffix.lower() != ".zip":
        return [path], False
    try:
        inside = list(_walk(zipfile.Path(path)))
    except (OSError, zipfile.BadZipFile) as error:
        raise sparring.UsageError(f"{path} is not a zip file, or is damaged ({error}).") from error
    data = [each for each in inside if not ABOUT_THE_FOLDER.fullmatch(each.name)]
    return (data, False) if len(data) == 1 else (inside, True)


def _walk(folder: AnyPath) -> Iterator[AnyPath]:
    inside: list[AnyPath] = list(folder.iterdir())
    for path in sorted(inside, key=lambda each: each.name):
        if not _HIDDEN.fullmatch(path.name):
            if path.is_file():
                yield path
            elif path.is_dir() and not (isinstance(path, Path) and path.is_symlink()):
                yield from _walk(path)
