"""Shows a run's progress on standard error: bars in a terminal, occasional lines elsewhere."""

import shlex
import time
from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from sparring.interfaces.observer import Observer
from sparring.interfaces.strategy import Stage
from sparring.runs.run import Run, plugin_flags
from sparring.runs.terminal import data_lines, printable

SECONDS_BETWEEN_LINES = 15


class ProgressDisplay(Observer):
    """An observer that shows progress on standard error, as the commands do."""

    def __init__(self) -> None:
        super().__init__()
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=20),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._task = self._bars.add_task("starting", total=None, note="")
        self._note = ""
        self._stage: Stage | None = None
        self._spoke_at = time.monotonic()

    @property
    def watched(self) -> bool:
        """Whether it would be seen, in a terminal or a notebook."""
        return self._console.is_terminal or self._console.is_jupyter

    def run_started(self, run: Run) -> None:
        for line in data_lines(run.summary["data"]):
            self._say(line)
        self._say(f"Running on {run.summary['device']}.")
        self._bars.start()

    def stage_started(self, stage: Stage) -> None:
        self._stage = stage
        self._begin(stage.name, total=1.0)

    def working(self, task: str) -> None:
        self._begin(task, total=None)

    def step_finished(self, stage: Stage, figures: Mapping[str, float]) -> None:
        if figures:
            shown = list(figures.items())[:2]
            self._note = "  ".join(
                f"{k} {v:{',' if isinstance(v, int) else '.4g'}}" for k, v in shown
            )
        note = f"step {stage.step}{f'/{stage.steps}' if stage.steps else ''}  {self._note}"
        self._show(stage.progress, note)

    def progressed(self, done: int, total: int) -> None:
        self._show(done / total, f"step {done}/{total}")

    def warned(self, message: str) -> None:
        self._say(f"Alarm in {message}")

    def stage_finished(self, name: str, result: Mapping[str, Any]) -> None:
        if self._stage is None or self._stage.name != name:
            self._say(f"{name}: taken from the earlier run")
            return
        early = result["steps"] < (self._stage.steps or 0)
        why = ", when it had no more to gain or to spend" if early else ""
        self._say(f"{name}: {result['steps']:,} steps in {result['seconds']:.0f} s{why}")

    def run_ended(self, run: Run) -> None:
        if not self._bars.disable:
            self._bars.stop()
        summary = run.summary
        saved = any(run.path.glob("checkpoints/[0-9]*"))
        if summary["status"] == "interrupted" or (summary["status"] != "finished" and saved):
            command = (
                f"sparring resume {shlex.quote(str(run.path))} {plugin_flags(summary['plugins'])}"
            )
            self._say(f"The run stopped. To continue from its last checkpoint: {command.strip()}")

    def _begin(self, description: str, total: float | None) -> None:
        self._bars.remove_task(self._task)
        self._task, self._note = self._bars.add_task(description, total=total, note=""), ""

    def _show(self, share: float, note: str) -> None:
        self._bars.update(self._task, total=1.0, completed=share, note=note)
        if self._bars.disable and time.monotonic() - self._spoke_at > SECONDS_BETWEEN_LINES:
            self._say(f"{self._bars.tasks[0].description}: {note}")

    def _say(self, line: str) -> None:
        self._console.print(printable(line), soft_wrap=True)
        self._spoke_at = time.monotonic()
