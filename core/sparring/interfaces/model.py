"""What generators and critics share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from sparring.interfaces.account import Account
from sparring.interfaces.component import Component
from sparring.interfaces.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pathlib import Path

    import torch

    from sparring.data.dataset import Dataset
    from sparring.interfaces.streams import Stream


class Model(Component):
    """A generator or a critic. A new one gets `setup` then `fit`; a saved one `setup` and state."""

    def __init__(self, options: Any, tokenizer: Tokenizer, device: torch.device) -> None:
        super().__init__(options)
        self.tokenizer = tokenizer
        self.device = device
        self.account = Account()
        """For one that uses an outside service. The engine gives it one that is kept on disk."""
        self.setup()

    def setup(self) -> None:
        """Build networks from the options and the tokenizer. The corpus may be gone by now."""

    def fit(self, data: Dataset, rng: Stream) -> None:
        """Take what is needed from the corpus, once. Whatever this sets belongs in `saved`."""


@runtime_checkable
class Exports(Protocol):
    """A generator or critic implements `export` to be used outside sparring."""

    def export(self, folder: Path) -> None:
        """Write itself into this empty folder, in the form that its own library loads."""
