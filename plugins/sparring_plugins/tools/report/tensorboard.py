"""TensorBoard logging: an ordinary observer."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import sparring


class TensorBoard(sparring.Observer):
    """Writes every logged figure to the run's `tensorboard` folder. It needs that extra."""

    writer: Any = None

    @classmethod
    def check(cls, options: sparring.Options, mix: sparring.Mix) -> None:
        if find_spec("tensorboard") is None:
            raise sparring.UsageError("needs its library: pip install tensorboard")

    def run_started(self, run: sparring.Run) -> None:
        self.folder = run.path / "tensorboard"

    def stage_started(self, stage: sparring.Stage) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self._close()
        # Purging hides the steps that an interrupted run took after its last checkpoint.
        self.writer = SummaryWriter(self.folder / stage.name, purge_step=stage.step + 1)

    def step_finished(self, stage: sparring.Stage, figures: Mapping[str, float]) -> None:
        for name, value in figures.items():
            self.writer.add_scalar(name, value, stage.step)

    def run_ended(self, run: sparring.Run) -> None:
        self._close()

    def _close(self) -> None:
        if self.writer is not None:
            self.writer.close()
