"""Saved state as JSON and safetensors. Nothing is pickled, so opening it runs no code."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.torch
import torch

from sparring.errors import RunError

CPU = torch.device("cpu")


def encode(state: Any, device: torch.device = CPU) -> tuple[bytes, bytes]:
    """The JSON that gives the structure, and the safetensors that holds its arrays."""
    tensors: dict[str, torch.Tensor] = {}

    def walk(value: Any, path: str) -> Any:
        if isinstance(value, torch.Tensor | np.ndarray):
            name = f"{len(tensors)}{path}"
            # A copy also unties weights that share memory, which safetensors refuses.
            if isinstance(value, torch.Tensor):
                tensors[name] = value.detach().to("cpu", copy=True).contiguous()
                return {"$tensor" if value.device.type == device.type else "$on_cpu": name}
            tensors[name] = torch.from_numpy(value.copy(order="C"))
            return {"$array": name}
        if isinstance(value, Mapping):
            if all(isinstance(key, str) and not key.startswith("$") for key in value):
                return {key: walk(item, f"{path}.{key}") for key, item in value.items()}
            return {"$pairs": [[walk(k, path), walk(v, f"{path}.{k}")] for k, v in value.items()]}
        if isinstance(value, list | tuple):
            items = [walk(item, path) for item in value]
            return items if isinstance(value, list) else {"$tuple": items}
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        raise RunError(
            f"Cannot save {path.lstrip('.')}, a {type(value).__name__}. Saved state is made of "
            "numbers, strings, lists, tuples, dicts, arrays and tensors."
        )

    return json.dumps(walk(state, "")).encode(), safetensors.torch.save(tensors)


def decode(structure: bytes, arrays: bytes, device: torch.device = CPU) -> Any:
    """The reverse of `encode`. Tensors that were on the run's device come back on this one."""
    tensors = safetensors.torch.load(arrays)

    def revive(entry: dict[str, Any]) -> Any:
        match entry:
            case {"$tensor": name}:
                return tensors[name].to(device, copy=True)
            case {"$on_cpu": name}:
                return tensors[name].clone()
            case {"$array": name}:
                return tensors[name].clone().numpy()
            case {"$tuple": items}:
                return tuple(items)
            case {"$pairs": pairs}:
                return dict(pairs)
        return entry

    return json.loads(structure, object_hook=revive)
