"""What every component has: options, a check of the mix it is in, and saved state."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from sparring import options as schema

if TYPE_CHECKING:
    import torch

    from sparring.dataset import Dataset
    from sparring.interfaces.tokenizer import Tokenizer
    from sparring.recipes.mix import Mix
    from sparring.registry import Registry
    from sparring.streams import Stream


class Component:
    """Something that a recipe can name. The docstring's first line is what `list` shows."""

    Options: ClassVar[type[schema.Options]] = schema.Options

    saved: ClassVar[tuple[str, ...]] = ()
    """The attributes that a checkpoint holds: plain data, arrays, tensors, or anything with a
    `state_dict`, such as a network or an optimiser."""

    def __init__(self, options: Any = None) -> None:
        self.options: Any = self.Options() if options is None else options

    @classmethod
    def check(cls, options: Any, mix: Mix) -> None:
        """Raise `UsageError`, before any training, if this cannot work with the rest of `mix`."""

    @classmethod
    def variant(cls, options: Any, registry: Registry) -> type[Any]:
        """The class to build for these options, where they decide what abilities it has."""
        return cls

    @classmethod
    def fetch(cls, options: Any) -> None:
        """Download or find what it needs, so that a run that cannot have it fails at once."""

    def state_dict(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in self.saved}
        return {k: v.state_dict() if hasattr(v, "state_dict") else v for k, v in state.items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name in self.saved:
            current = getattr(self, name, None)
            if current is not None and hasattr(current, "load_state_dict"):
                current.load_state_dict(state[name])
            else:
                setattr(self, name, state[name])


class Model(Component):
    """A generator or a critic. A new one gets `setup` then `fit`; a saved one `setup` and state."""

    def __init__(self, options: Any, tokenizer: Tokenizer, device: torch.device) -> None:
        super().__init__(options)
        self.tokenizer = tokenizer
        self.device = device
        self.setup()

    def setup(self) -> None:
        """Build networks from the options and the tokenizer. The corpus may be gone by now."""

    def fit(self, data: Dataset, rng: Stream) -> None:
        """Take what is needed from the corpus, once. Whatever this sets belongs in `saved`."""
