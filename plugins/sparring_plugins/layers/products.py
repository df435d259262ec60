"""Matrix products by the fastest float32 route that torch has on this device."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

# torch sends float32 products to MKL, which uses AVX-512 on Intel's processors alone. oneDNN,
# which torch also ships, uses it wherever it exists: twice the speed on AMD's.
_ONEDNN = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
_LEAST_ONEDNN_WORK = 2**23
"""Multiplications below which oneDNN's set-up costs more than it saves."""


def rounded(rows: Tensor) -> Tensor:
    """Add rows of zeros up to one of a few sizes: oneDNN compiles a kernel for each new shape."""
    step = max(2 ** (len(rows).bit_length() - 4), 16)
    missing = -len(rows) % step
    return F.pad(rows, (0, 0) * (rows.dim() - 1) + (0, missing)) if missing else rows


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias` for a matrix `x`, with no gradient."""
    large = x.numel() * len(weight) >= _LEAST_ONEDNN_WORK
    if _ONEDNN and large and x.is_cpu and x.dtype == torch.float32:
        result: Tensor = torch.ops.mkldnn._linear_pointwise(
            rounded(x), weight, bias, "none", [], ""
        )
        return result[: len(x)]
    return F.linear(x, weight, bias)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        by_weight = product(rounded(grad).T.contiguous(), rounded(x).T)
        return product(grad, weight.T), by_weight, grad.sum(0)


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`product` with a gradient."""
    result: Tensor = _Linear.apply(x, weight, bias)  # type: ignore[no-untyped-call]
    return result
