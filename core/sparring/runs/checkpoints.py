"""Checkpoints: folders that appear whole or not at all, and that notice damage."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from sparring.data.files import rename, write_durably
from sparring.errors import RunError
from sparring.runs import state
from sparring.runs.migration import FORMAT, upgraded

SECONDS_BETWEEN_CHECKPOINTS = 30.0
MANIFEST = "checkpoint.json"
_NAME = re.compile(r"(\d+)-([\w-]+)(?:\.step-(\d+))?")


class Pace:
    """Says when to save. A large model is saved less often, so that saving stays a small share."""

    def __init__(self) -> None:
        self._next = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    @contextmanager
    def saving(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        now = time.monotonic()
        self._next = now + SECONDS_BETWEEN_CHECKPOINTS * max(now - start, 1)


@dataclass(frozen=True)
class Checkpoint:
    """The state at a stage's end, or after `step` steps of it."""

    path: Path
    index: int
    stage: str
    step: int | None

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The engine's own record, and a checksum for each file."""
        try:
            return dict(json.loads((self.path / MANIFEST).read_bytes()))
        except (OSError, ValueError) as error:
            raise self._damaged(MANIFEST) from error

    def read(self, part: str, device: torch.device = state.CPU) -> Any:
        files = self._verified(f"{part}.json"), self._verified(f"{part}.safetensors")
        return upgraded(part, state.decode(*files, device), self.manifest.get("format", 1))

    def has(self, part: str) -> bool:
        return f"{part}.json" in self.manifest["files"]

    def _verified(self, name: str) -> bytes:
        try:
            content = (self.path / name).read_bytes()
        except OSError as error:
            raise self._damaged(name) from error
        if hashlib.sha256(content).hexdigest() != self.manifest["files"].get(name):
            raise self._damaged(name)
        return content

    def _damaged(self, name: str) -> RunError:
        return RunError(
            f"A checkpoint is damaged: {self.path / name} is missing or has changed. Restore it, "
            f"or delete {self.path} to go back to the checkpoint before."
        )


class Checkpoints:
    """A run's `checkpoints/`: each stage's end, and the latest step."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def all(self) -> list[Checkpoint]:
        """Oldest first."""
        found = []
        for path in self.folder.glob("*"):
            if match := _NAME.fullmatch(path.name):
                index, stage, step = match.groups()
                found.append(Checkpoint(path, int(index), stage, int(step) if step else None))
        return sorted(found, key=lambda each: (each.index, each.step is None, each.step))

    def write(
        self,
        index: int,
        stage: str,
        step: int | None,
        record: Mapping[str, Any],
        parts: Mapping[str, Any],
        device: torch.device,
    ) -> None:
        """Save `parts`, then remove the step checkpoint that this one outdates."""
        target = self.folder / (f"{index:02}-{stage}" + ("" if step is None else f".step-{step}"))
        if target.exists():
            return
        draft = self.folder / ".draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            files = {}
            for part, value in parts.items():
                for suffix, content in zip(
                    ("json", "safetensors"), state.encode(value, device), strict=True
                ):
                    write_durably(draft / f"{part}.{suffix}", content)
                    files[f"{part}.{suffix}"] = hashlib.sha256(content).hexdigest()
            manifest = {"format": FORMAT, **record, "files": files}
            write_durably(draft / MANIFEST, json.dumps(manifest).encode())
            rename(draft, target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        for older in self.all()[:-1]:
            if older.step is not None:
                shutil.rmtree(rename(older.path, draft))
