"""Where models run."""

import torch

from sparring.errors import UsageError


def pick_device(name: str) -> torch.device:
    """The device that a recipe's `device` stands for on this machine."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index = int(name.partition(":")[2] or 0)
    if index >= torch.cuda.device_count():
        raise UsageError(f"There is no GPU {name!r} here. Set device=auto or device=cpu.")
    return torch.device("cuda", index)
