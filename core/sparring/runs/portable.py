"""A model as saved data that can be opened alone: its choice, its tokenizer and its state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from sparring.interfaces.options import Choice, as_data
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.interfaces.tokenizer import Tokenizer
from sparring.recipes.layers import choose
from sparring.recipes.registry import Registry


def blueprint(
    choice: Choice, tokenizer_choice: Choice, tokenizer: Tokenizer, wrappers: Sequence[Choice] = ()
) -> dict[str, Any]:
    """All that `rebuild` needs. The model's own state goes beside it, as `model`."""
    return {
        "choice": as_data(replace(choice, placement=None, wrappers=())),
        "tokenizer": {
            "choice": as_data(tokenizer_choice),
            "state": tokenizer.state_dict(),
            "language": tokenizer.language,
            "prompt_length": tokenizer.prompt_length,
        },
        "wrappers": as_data(wrappers),
    }


def rebuild(kind: str, part: Mapping[str, Any], registry: Registry, device: torch.device) -> Any:
    """A generator or critic with its tokenizer restored, ready to be given its state."""

    tokenizer = choose("tokenizers", "tokenizer", part["tokenizer"]["choice"], (), registry).build()
    tokenizer.load_state_dict(part["tokenizer"]["state"])
    tokenizer.language = part["tokenizer"].get("language", "en")
    tokenizer.prompt_length = part["tokenizer"].get("prompt_length", 0)
    with seeded_globals(Stream("open"), device):
        model = choose(kind, "checkpoint", part["choice"], (), registry).build(tokenizer, device)
        for each in part.get("wrappers", ()):
            wrapper = choose("wrappers", "checkpoint", each, (), registry)
            model = wrapper.component.around(wrapper.options, model)
    return model
