"""Convolution over tokens followed by the maximum over time, as matrix products."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from sparring.kit import product, rounded


def _argsort(keys: Tensor, limit: int) -> Tensor:
    """For integers below `limit`. NumPy has a radix sort for small ones, and torch does not."""
    if not keys.is_cpu:
        return keys.argsort(stable=True)
    return torch.from_numpy(keys.numpy().astype(np.min_scalar_type(limit)).argsort(kind="stable"))


class _BestWindow(torch.autograd.Function):
    """Each filter's highest response to a text. The backward pass visits that window alone."""

    @staticmethod
    def forward(ctx: Any, windows: Tensor, weight: Tensor, slots: Tensor) -> Tensor:
        responses = F.embedding(slots, product(windows, weight))  # [texts, positions, filters]
        # Seen as a channels-last image, the maximum and its place have a vectorised kernel.
        image = responses[:, :, None].permute(0, 3, 1, 2)
        best, position = F.max_pool2d(image, (slots.shape[1], 1), return_indices=True)
        ctx.save_for_backward(windows, weight, slots.gather(1, position[:, :, 0, 0]))
        result: Tensor = best[:, :, 0, 0]
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        windows, weight, winners = ctx.saved_tensors  # winners: [texts, filters]
        windows, weight = windows.detach(), weight.detach()  # else the bags prepare a backward pass
        # A filter's gradient is a weighted sum of the windows that it won, and the other way round.
        by_weight = F.embedding_bag(winners.T, windows, mode="sum", per_sample_weights=grad.T)
        order = _argsort(winners.flatten(), len(windows))
        wins = winners.flatten().bincount(minlength=len(windows))
        filters = torch.arange(len(weight), device=grad.device).repeat(len(winners))
        by_windows = F.embedding_bag(
            filters.take(order),
            weight,
            wins.cumsum(0) - wins,
            mode="sum",
            per_sample_weights=grad.take(order),
        )
        return by_windows, by_weight, None


def max_over_time(ids: Tensor, lengths: Tensor, table: Tensor, filters: Sequence[Tensor]) -> Tensor:
    """[texts, filters] each filter's highest response to a window of embedded tokens.

    Each of `filters` is [count, width, embedding]. Windows lie inside a text's `lengths`, but a
    text shorter than the filter has one window, so `ids` must be padded to the widest filter.
    No window is computed past a text's end, nor again for a prefix that the row above shares,
    as the rollouts of one text do.
    """
    longest = ids.shape[1]
    starts = torch.arange(longest, device=ids.device)
    same = (ids[1:] == ids[:-1]) & (starts < lengths[:-1, None])
    shared = F.pad(same.cumprod(1).sum(1), (1, 0))
    widths = ids.new_tensor([weight.shape[1] for weight in filters])[:, None, None]
    inside = starts <= (lengths[:, None] - widths).clamp(min=0)  # [widths, texts, starts]
    new = inside & (starts + widths > shared[:, None])
    # A window's slot is its row among the new ones. A shared one has the slot above it.
    every_slot = (new.flatten(1).cumsum(1).view_as(new) * new).cummax(1).values - 1
    every_slot = every_slot.where(inside, every_slot[:, :, :1])
    firsts = new.flatten(1).nonzero()[:, 1].split(new.sum((1, 2)).tolist())

    embedded = F.embedding(ids.flatten(), table)
    pooled = []
    for weight, first, slots in zip(filters, firsts, every_slot, strict=True):
        width = weight.shape[1]
        tokens = rounded(first)[:, None] + starts[:width]
        windows = embedded.index_select(0, tokens.flatten()).view(len(tokens), -1)
        slots = slots[:, : longest - width + 1]
        if torch.is_grad_enabled():
            pooled.append(_BestWindow.apply(windows, weight.flatten(1), slots))  # type: ignore[no-untyped-call]
        else:
            pooled.append(F.embedding(slots, product(windows, weight.flatten(1))).amax(1))
    return torch.cat(pooled, 1)
