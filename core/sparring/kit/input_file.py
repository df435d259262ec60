"""The option for a file that a component reads, and its download if it is missing."""

import glob
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sparring.data.files import data_folder, digest
from sparring.errors import UsageError
from sparring.interfaces.options import Options

SECONDS_OF_SILENCE = 60
_WEB_PAGE = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head)")


class InputFile(Options):
    """A file to read. A recipe gives a path, or a mapping with these keys."""

    shorthand = "path"

    path: Path
    """Relative to the recipe that names it; in a shipped recipe, to SPARRING_DATA."""
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    """Where to download the file if it is missing. It is saved under SPARRING_DATA."""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    """The checksum that the file must have."""
    source: str | None = None
    """Where a person can get the file, told if it is missing and has no `url`."""
    shards: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """So many files, for which the * in `path` and `url` stands for 00000, 00001 and so on."""

    @classmethod
    def outdated_by(cls, key: str, values: Mapping[str, Any]) -> list[str]:
        return ["url", "sha256", "source", "shards"] if key == "path" else []

    def check(self) -> None:
        """Raise `UsageError`, before any training, if the file is there and of the wrong kind."""

    def location(self) -> Path:
        """Where the file is, or would be after a download."""
        if self.url is None or self.path.exists():
            return self.path
        if self.path.resolve().is_relative_to(data_folder()):
            return self.path
        # A recipe may be a stranger's, so it does not get to choose where a download lands.
        folder = hashlib.sha256(self.url.encode()).hexdigest()[:16]
        return data_folder() / "downloads" / folder / self.path.name

    def matches(self) -> list[Path]:
        """The paths that it stands for: itself, or those that a pattern such as *.gz matches."""
        path = self.location()
        if self.shards:
            return [each for each, _ in self._parts() if each.exists()]
        if path.exists():
            return [path]
        pattern = "".join(each if each in "*?" else glob.escape(each) for each in str(path))
        return sorted(map(Path, glob.glob(pattern)))  # noqa: PTH207

    def present(self) -> bool:
        return len(self.matches()) >= (self.shards or 1)

    def absence(self) -> str:
        """Say that the file is missing, and what to do about it."""
        if self.url:
            return f"{self.location()} is missing and will be downloaded from {self.url}"
        advice = f" Get it from {self.source} and put it there." if self.source else ""
        return f"{self.path} does not exist.{advice}"

    def fetch(self) -> Path:
        """Return the path of the file, downloaded if need be and checked against `sha256`."""
        path = self.location()
        if not self.present():
            for each, url in self._parts():
                if not each.exists():
                    self._download(each, url)
        elif self.sha256 and path.is_file() and (found := digest(path)) != self.sha256.lower():
            raise UsageError(
                f"{path} has sha256 {found}, but the recipe expects {self.sha256}. "
                "Replace the file, or set `sha256` to null if the change is meant."
            )
        return path

    def _parts(self) -> list[tuple[Path, str | None]]:
        path, url = self.location(), self.url
        numbers = [f"{number:05}" for number in range(self.shards)] if self.shards else ["*"]
        return [
            (path.with_name(path.name.replace("*", n)), url and url.replace("*", n))
            for n in numbers
        ]

    def _download(self, path: Path, url: str | None) -> None:
        if url is None:
            raise UsageError(self.absence())
        import pooch

        def download(url: str, draft: str, manager: Any) -> None:
            pooch.HTTPDownloader(timeout=SECONDS_OF_SILENCE)(url, draft, manager)
            with Path(draft).open("rb") as file:
                page = _WEB_PAGE.match(file.read(1000))
            if page and not self.sha256 and path.suffix not in (".html", ".htm"):
                raise ValueError("the server sent a web page, such as an error or a log-in form.")

        try:
            pooch.retrieve(url, self.sha256, path.name, path.parent, downloader=download)
        except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError
            raise UsageError(
                f"Could not download {url}: {error}\nGet the file and put it at {path}."
            ) from error
