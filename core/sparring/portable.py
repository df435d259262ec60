"""A model as saved data that can be opened alone: its choice, its tokenizer and its state."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from sparring.interfaces.tokenizer import Tokenizer
from sparring.options import Choice, as_data
from sparring.recipes.binding import Binder
from sparring.recipes.nodes import Origin, from_data
from sparring.registry import Registry
from sparring.streams import Stream, seeded_globals


def blueprint(choice: Choice, tokenizer_choice: Choice, tokenizer: Tokenizer) -> dict[str, Any]:
    """All that `rebuild` needs. The model's own state goes beside it, as `model`."""
    return {
        "choice": as_data(replace(choice, placement=None)),
        "tokenizer": {"choice": as_data(tokenizer_choice), "state": tokenizer.state_dict()},
    }


def rebuild(kind: str, part: Mapping[str, Any], registry: Registry, device: torch.device) -> Any:
    """A generator or critic with its tokenizer restored, ready to be given its state."""
    binder, origin = Binder(registry), Origin("a checkpoint", Path.cwd())
    tokenizer = binder.choose(
        "tokenizers", from_data(part["tokenizer"]["choice"], origin), ()
    ).build()
    tokenizer.load_state_dict(part["tokenizer"]["state"])
    with seeded_globals(Stream("open"), device):
        return binder.choose(kind, from_data(part["choice"], origin), ()).build(tokenizer, device)
