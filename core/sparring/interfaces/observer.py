"""Observers: they watch a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from sparring.interfaces.component import Component

if TYPE_CHECKING:
    from sparring.interfaces.strategy import Stage


class Observer(Component):
    """Is told what a run is doing. Override the events of interest."""

    by_default: ClassVar[bool] = False
    """Whether it watches every run. A recipe that lists it then only sets its options."""

    def run_started(self, run: Any) -> None:
        """The data is read and the folder exists: `run` is its `Run`. Also called on resuming."""

    def stage_started(self, stage: Stage) -> None:
        """A stage begins, or resumes at `stage.step`."""

    def step_finished(self, stage: Stage, figures: Mapping[str, float]) -> None:
        """A step was taken. `figures` is what it logged, and is often empty."""

    def working(self, task: str) -> None:
        """Something slow that is not a step begins, such as fitting a critic."""

    def progressed(self, done: int, total: int) -> None:
        """So much of a long loop in that task is done. A task may have several."""

    def critic_failed(self, critic: str, text: str, error: str) -> None:
        """A critic's retries did not help, and the text has been left without a score."""

    def annotate(self, stage: Stage, records: list[dict[str, Any]]) -> None:
        """A stage's final texts are about to be written to samples.jsonl. Keys may be added."""

    def stage_finished(self, name: str, result: Mapping[str, Any]) -> None:
        """A stage is measured and saved. `result` is its entry in summary.json."""

    def warned(self, message: str) -> None:
        """Something called `Stage.warn`."""

    def conclude(self, run: Any) -> Mapping[str, Any]:
        """Every stage is done. Write any files, and return entries for summary.json."""
        return {}

    def run_ended(self, run: Any) -> None:
        """The run finished, failed or was interrupted: see `run.summary["status"]`."""
