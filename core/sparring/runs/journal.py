"""What a running engine writes to its folder, and tells its observers."""

from __future__ import annotations

import math
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from sparring.interfaces.observer import Observer
from sparring.runs.checkpoints import Checkpoint
from sparring.runs.folder import ALARMS, METRICS, SAMPLES, RunFolder
from sparring.runs.migration import FORMAT


class Journal:
    """A run's summary, logs and events. Use it only while holding the folder's lock."""

    def __init__(self, folder: RunFolder, observers: Iterable[Observer]) -> None:
        self.folder = folder
        self.observers = list(observers)
        self.summary = folder.read_summary()

    def update(self, **entries: Any) -> None:
        self.summary |= entries
        self.folder.write_summary(self.summary)

    def begin(self) -> None:
        (self.folder.path / "error.log").unlink(missing_ok=True)
        self.update(format=FORMAT, status="running", error=None)

    def fail(self, message: str, cause: BaseException) -> None:
        """Record a failure as far as the disk allows: a full one may be the cause."""
        with suppress(OSError):
            self.update(status="failed", error=message)
            details = "".join(traceback.format_exception(cause))
            (self.folder.path / "error.log").write_text(details, "utf-8", "replace")

    def record(self, log: str, stage: str, rows: Iterable[Mapping[str, Any]]) -> None:
        self.folder.append(log, ({"stage": stage, **row} for row in rows))

    def log(self, stage: str, step: int, figures: Mapping[str, float]) -> None:
        if figures:
            numbers = {name: _number(value) for name, value in figures.items()}
            self.record(METRICS, stage, [{"step": step, **numbers}])

    def warn(self, stage: str, step: int, kind: str, message: str) -> None:
        self.record(ALARMS, stage, [{"step": step, "kind": kind, "message": message}])
        self.tell("warned", f"{stage}, step {step}: {message}")

    def copy_logs(self, source: Checkpoint) -> None:
        """Take a stage's lines from the run that trained it, except its measured samples."""
        folder = RunFolder(source.path.parent.parent)
        for log in sorted(folder.log_sizes().keys() - {SAMPLES}):
            if records := folder.records(log, source.stage):
                self.folder.append(log, records)

    def tell(self, event: str, *details: Any) -> None:
        for observer in self.observers:
            getattr(observer, event)(*details)

    def announce(self, task: str) -> None:
        self.tell("working", task)


def _number(value: float) -> float | None:
    if isinstance(value, int):
        return value
    return float(value) if math.isfinite(value) else None
