"""What every component has: options, a check of the mix it is in, and saved state."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from sparring.interfaces import options as schema

if TYPE_CHECKING:
    from sparring.interfaces.mix import Mix


class Component:
    """Something that a recipe can name. The docstring's first line is what `list` shows."""

    Options: ClassVar[type[schema.Options]] = schema.Options

    saved: ClassVar[tuple[str, ...]] = ()
    """The attributes that a checkpoint holds: plain data, arrays, tensors, or anything with a
    `state_dict`, such as a network or an optimiser, or a list of those."""

    needs_texts: ClassVar[bool] = False
    """Whether it needs real texts, so that data with only prompts is refused."""

    def __init__(self, options: Any = None) -> None:
        self.options: Any = self.Options() if options is None else options

    @classmethod
    def check(cls, options: Any, mix: Mix) -> None:
        """Raise `UsageError`, before any training, if this cannot work with the rest of `mix`."""

    @classmethod
    def is_default(cls, mix: Mix) -> bool:
        """For a metric or an observer: whether a recipe gets it unasked, if its `check` passes."""
        return bool(getattr(cls, "by_default", False))

    @classmethod
    def variant(cls, options: Any, registry: Any) -> type[Any]:
        """The class to build for these options, where they decide what abilities it has."""
        return cls

    @classmethod
    def fetch(cls, options: Any) -> None:
        """Download or find what it needs, so that a run that cannot have it fails at once."""

    def state_dict(self) -> dict[str, Any]:
        return {name: state_of(getattr(self, name)) for name in self.saved}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name in self.saved:
            if name in state or not hasattr(self, name):  # an older checkpoint may lack a newer one
                setattr(self, name, restored(getattr(self, name, None), state[name]))


def state_of(value: Any) -> Any:
    if _holds_parts(value):
        return [each.state_dict() for each in value]
    return value.state_dict() if hasattr(value, "state_dict") else value


def restored(current: Any, state: Any) -> Any:
    """`current` with a saved state. A parameter stays the one that its optimiser holds."""
    import torch

    if _holds_parts(current):
        return [restored(*each) for each in zip(current, state, strict=True)]
    if hasattr(current, "load_state_dict"):
        current.load_state_dict(state)
        return current
    if isinstance(current, torch.nn.Parameter):
        current.data = state.to(current.device)
        return current
    return (
        state.to(current.device) if torch.is_tensor(current) and torch.is_tensor(state) else state
    )


def _holds_parts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and hasattr(value[0], "state_dict")
