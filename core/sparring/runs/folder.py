"""A run folder's files."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from sparring.data.files import write_file
from sparring.errors import RunError, UsageError, explaining
from sparring.runs.checkpoints import Checkpoints
from sparring.runs.migration import FORMAT

METRICS, SAMPLES, ALARMS = "metrics", "samples", "alarms"
"""Logs: each is a file of JSON Lines, and plugins may add others."""


def read_summary(folder: Path) -> dict[str, Any]:
    """The content of a folder's summary.json, or nothing if it has none."""
    path = folder / "summary.json"
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError) as error:
        raise RunError(f"{path} is damaged: {error}") from error


class RunFolder:
    """Reads and writes one run's files. Only the holder of `writing` may write."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.recipe = self.path / "recipe.yaml"
        self.fingerprints = self.path / "fingerprints.npy"
        self.calls = self.path / "calls"
        self.checkpoints = Checkpoints(self.path / "checkpoints")

    def require_unused(self) -> None:
        """Refuse a folder that holds anything."""
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            is_run = self.recipe.exists()
            advice = f", or continue it with `sparring resume {self.path}`" if is_run else ""
            raise UsageError(
                f"{self.path} exists and is never overwritten. Choose another --out{advice}."
            )

    def create(self, recipe: str, summary: Mapping[str, Any]) -> None:
        self.require_unused()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.recipe.touch(exist_ok=False)  # this settles a race between two runs for one folder
        except OSError as error:
            raise UsageError(f"Cannot create the run folder {self.path}: {error}") from error
        try:
            with explaining("Starting the run"):
                write_file(self.recipe, recipe)
                self.write_summary(summary)
        except BaseException:
            self.recipe.unlink()  # half a folder could be neither run into nor resumed
            raise

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the folder's lock. The system releases it if the process dies."""
        for path in self.path.rglob("*"):
            if path.is_symlink():
                raise UsageError(f"{path} is a link, and a run writes only inside its own folder.")
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise UsageError(f"Another process is writing to {self.path}.") from None
        try:
            yield
        finally:
            lock.release()

    def read_summary(self) -> dict[str, Any]:
        summary = read_summary(self.path)
        if "format" not in summary:
            why = "its summary.json is of another kind" if summary else "it has no summary.json"
            raise UsageError(f"{self.path} is not a run folder: {why}.")
        if summary["format"] not in range(1, FORMAT + 1):
            raise UsageError(
                f"{self.path} has run format {summary['format']}, and this version of sparring "
                f"reads up to {FORMAT}. Upgrade sparring to open it."
            )
        return summary

    def write_summary(self, summary: Mapping[str, Any]) -> None:
        write_file(self.path / "summary.json", json.dumps(summary, indent=2) + "\n")

    def write_fingerprints(self, fingerprints: Any) -> None:
        np.save(content := io.BytesIO(), fingerprints)
        write_file(self.fingerprints, content.getvalue())

    def read_fingerprints(self) -> Any:
        try:
            return np.load(self.fingerprints, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            raise UsageError(
                f"{self.path} has no fingerprints of its training texts, which `new` needs. "
                f"To add those, run its recipe.yaml with --from {self.path}:LAST_STAGE."
            ) from None

    def append(self, log: str, records: Iterable[Mapping[str, Any]]) -> None:
        with self._log(log).open("a", encoding="utf-8", errors="replace", newline="\n") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)

    def records(self, log: str, stage: str | None = None) -> list[dict[str, Any]]:
        """A log's complete lines, for one stage or all."""
        path = self._log(log)
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        try:
            return [each for each in map(json.loads, lines) if stage in (None, each.get("stage"))]
        except (ValueError, AttributeError) as error:
            raise RunError(f"{path} is damaged: {error}") from error

    def log_sizes(self) -> dict[str, int]:
        return {path.stem: path.stat().st_size for path in sorted(self.path.glob("*.jsonl"))}

    def rewind(self, sizes: Mapping[str, int]) -> None:
        """Cut the logs back to a checkpoint, so that no line is written twice."""
        for log in {METRICS, SAMPLES, *sizes, *self.log_sizes()}:
            with self._log(log).open("ab") as file:
                if file.tell() < sizes.get(log, 0):
                    raise RunError(f"{self._log(log)} is damaged: it has lost lines.")
                file.truncate(sizes.get(log, 0))

    def _log(self, name: str) -> Path:
        if not re.fullmatch(r"[\w -]+", name):
            raise RunError(f"{name!r} cannot name a log in {self.path}: use letters and digits.")
        return self.path / f"{name}.jsonl"
