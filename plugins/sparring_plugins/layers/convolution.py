"""Convolution over tokens followed by the maximum over time, as matrix products."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from sparring_plugins.layers.products import product


class _BestWindow(torch.autograd.Function):
    """Each filter's highest response to a text. Only that window gets a gradient."""

    @staticmethod
    def forward(ctx: Any, windows: Tensor, weight: Tensor, slots: Tensor) -> Tensor:
        responses = F.embedding(slots, product(windows, weight))  # [texts, positions, filters]
        best, position = responses.max(1)
        ctx.save_for_backward(windows, weight, slots.gather(1, position))
        return best

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        windows, weight, winners = ctx.saved_tensors  # winners: [texts, filters]
        by_weight = F.embedding_bag(winners.T, windows, mode="sum", per_sample_weights=grad.T)
        spread = grad.new_zeros(len(windows), len(weight)).scatter_add_(0, winners, grad)
        return product(spread, weight.T), by_weight, None


def max_over_time(ids: Tensor, lengths: Tensor, table: Tensor, filters: Sequence[Tensor]) -> Tensor:
    """[texts, filters] each filter's highest response to a window of embedded tokens.

    Each of `filters` is [count, width, embedding]. Windows lie inside a text's `lengths`, but a
    text shorter than the filter has one window, so `ids` must be padded to the widest filter.
    No window is computed past a text's end, nor again for a prefix that the row above shares,
    as the rollouts of one text do.
    """
    positions = torch.arange(ids.shape[1], device=ids.device)
    same = (ids[1:] == ids[:-1]) & (positions < lengths[:-1, None])
    shared = F.pad(same.cumprod(1).sum(1), (1, 0))
    embedded = F.embedding(ids, table)
    pooled = []
    for weight in filters:
        width = weight.shape[1]
        starts = positions[: ids.shape[1] - width + 1]
        inside = starts <= (lengths - width).clamp(min=0)[:, None]
        new = inside & (starts + width > shared[:, None])
        # A window's slot is its row among the new ones. A shared one has the slot above it.
        slots = (new.flatten().cumsum(0).view_as(new) * new).cummax(0).values - 1
        slots = slots.where(inside, slots[:, :1])
        rows, columns = new.nonzero().unbind(1)
        tokens = (rows * ids.shape[1] + columns)[:, None] + positions[:width]
        windows = embedded.flatten(0, 1).index_select(0, tokens.flatten()).view(len(tokens), -1)
        if torch.is_grad_enabled():
            pooled.append(_BestWindow.apply(windows, weight.flatten(1), slots))
        else:
            pooled.append(F.embedding(slots, product(windows, weight.flatten(1))).amax(1))
    return torch.cat(pooled, 1)
