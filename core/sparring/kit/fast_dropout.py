"""Dropout at a quarter of the random numbers."""

import torch
from torch import Tensor

_LEVELS = 2**16


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """torch's dropout, with the rate rounded to 1/65,536.

    On a CPU, torch draws a number for each element, and that can be a tenth of a training step.
    Here each 64-bit draw serves four.
    """
    dropped = min(round(rate * _LEVELS), _LEVELS - 1)
    if not training or not dropped:
        return x
    bits = torch.empty(-(-x.numel() // 4), dtype=torch.int64, device=x.device).random_(
        -(2**63), None
    )
    kept = bits.view(torch.int16)[: x.numel()].view(x.shape) >= dropped - _LEVELS // 2
    return x * kept.to(x.dtype).mul_(_LEVELS / (_LEVELS - dropped))
