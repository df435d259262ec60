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
# glibc keeps freed memory for reuse only up to twice the largest block under 32 MB that it has seen
# freed. Below that, each chunk of logits would be mapped anew, at a third of sampling's time.
torch.empty(31 * 2**20, dtype=torch.uint8)
_LEAST_ONEDNN_WORK = 2**23
"""Multiplications below which oneDNN's set-up costs more than it saves."""


def rounded(rows: Tensor) -> Tensor:
    """Add rows of zeros up to one of a few sizes: oneDNN compiles a kernel for each new shape."""
    step = max(2 ** (len(rows).bit_length() - 4), 16)
    missing = -len(rows) % step
    return F.pad(rows, (0, 0) * (rows.dim() - 1) + (0, missing)) if missing else rows


def _worth_onednn(x: Tensor, weight: Tensor) -> bool:
    large = x.numel() * len(weight) >= _LEAST_ONEDNN_WORK
    plain = x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return _ONEDNN and large and x.is_cpu and plain


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias` for a matrix `x`, with no gradient."""
    if _worth_onednn(x, weight):
        result: Tensor = torch.ops.mkldnn._linear_pointwise(
            rounded(x), weight, bias, "none", [], ""
        )
        return result[: len(x)]
    return F.linear(x, weight, bias)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return product(x, weight, bias).detach()  # no view, so that it may be changed in place

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), wanted = ctx.saved_tensors, ctx.needs_input_grad
        return (
            product(grad, weight.T) if wanted[0] else None,
            product(rounded(grad).T.contiguous(), rounded(x).T) if wanted[1] else None,
            grad.sum(0) if wanted[2] else None,
        )


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`product` with a gradient, along the last axis of `x`."""
    if not _worth_onednn(x, weight):
        return F.linear(x, weight, bias)
    rows: Tensor = _Linear.apply(x.reshape(-1, x.shape[-1]), weight, bias)  # type: ignore[no-untyped-call]
    return rows.view(*x.shape[:-1], len(weight))


class Linear(torch.nn.Linear):
    """torch's layer, through `linear`."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
