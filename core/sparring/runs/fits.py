"""The long loops of a critic's fit: shown as they go, and saved so that they can resume."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from sparring.interfaces.component import restored, state_of
from sparring.interfaces.streams import GlobalGenerators
from sparring.runs.checkpoints import Checkpoints, Pace


class SavedLoops:
    """Implements `Critic.long_loop`. A fit's loops are told apart by their order."""

    def __init__(
        self, folder: Path, device: torch.device, show: Callable[[int, int], None]
    ) -> None:
        self.folder, self.device, self.show = folder, device, show
        self.begun = 0

    def __call__(self, items: Sequence[Any], *changing: Any) -> Iterator[Any]:
        self.begun += 1
        saves, done, pace = Checkpoints(self.folder / str(self.begun)), 0, Pace()
        parts = [GlobalGenerators(self.device), *changing]
        for latest in saves.all()[-1:]:
            for part, state in zip(parts, latest.read("fit", self.device), strict=True):
                if isinstance(part, list):
                    part[:] = state
                else:
                    restored(part, state)
            done = latest.step or 0
        for step in range(done + 1, len(items) + 1):
            yield items[step - 1]
            self.show(step, len(items))
            if pace.due or (step == len(items) and saves.all()):
                with pace.saving():
                    saves.write(
                        0, "fit", step, {}, {"fit": list(map(state_of, parts))}, self.device
                    )
