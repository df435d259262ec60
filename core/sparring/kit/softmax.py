"""The output layer of a language model: drawing from it, scoring with it, and its loss.

With a large vocabulary this layer is most of the work. Everything here goes through it a few
rows at a time, so that the logits stay in the processor's cache and memory stays flat.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from sparring.kit.products import linear, product, rounded

LOG2_E = math.log2(math.e)
"""Logits are kept in base 2, since torch's exp2 is several times faster than its exp."""
LOGITS_AT_ONCE = {"cpu": 2**20, "cuda": 2**27}


def _rows_at_once(weight: Tensor) -> int:
    """A power of two: few enough for the cache, but enough to be worth reading the weights for."""
    outputs, width = weight.shape
    return int(2 ** round(math.log2(max(LOGITS_AT_ONCE[weight.device.type] / outputs, 2 * width))))


def pick(masses: Tensor, uniform: Tensor) -> Tensor:
    """[rows, 1] a column for each row, in proportion to `masses`. One of mass 0 is never picked."""
    cumulative = masses.cumsum(1)
    columns = torch.searchsorted(cumulative, cumulative[:, -1:] * (1 - uniform))
    return columns.clamp_(max=masses.shape[1] - 1)  # for NaN, which the loss will then report


class SoftmaxSampler:
    """Draws from softmax((features @ weight.T + bias) / temperature).

    It picks a block of the vocabulary by the blocks' sums, then a token inside that block. That
    needs two random numbers a row, where torch.multinomial needs one for every token.
    """

    def __init__(self, weight: Tensor, bias: Tensor, temperature: float) -> None:
        self.outputs = len(weight)
        self.block = min(self.outputs, 128)
        padding = -self.outputs % self.block
        self.scale = LOG2_E / max(temperature, 1e-12)
        self.weight = F.pad(weight.detach(), (0, 0, 0, padding))
        self.bias = F.pad(bias.detach() * self.scale, (0, padding), value=-1e30)

    def chances(self, features: Tensor) -> Tensor:
        """[rows, outputs] the probabilities with which it draws."""
        logits = product(features * self.scale, self.weight, self.bias)[:, : self.outputs]
        return (logits / LOG2_E).softmax(1)

    def __call__(self, features: Tensor, generator: torch.Generator) -> Tensor:
        uniform = torch.rand(len(features), 2, generator=generator, device=features.device)
        size = _rows_at_once(self.weight)
        blocks, insides = [], []
        for rows, first in zip(
            (features * self.scale).split(size), uniform[:, :1].split(size), strict=True
        ):
            logits = product(rows, self.weight, self.bias)
            masses = (
                logits.sub_(logits.amax(1, keepdim=True)).exp2_().view(len(rows), -1, self.block)
            )
            block = pick(masses.sum(2), first)
            blocks.append(block)
            insides.append(masses.gather(1, block[:, :, None].expand(-1, 1, self.block))[:, 0])
        ids = torch.cat(blocks) * self.block + pick(torch.cat(insides), uniform[:, 1:])
        return ids[:, 0].clamp_(max=self.outputs - 1)


def target_log_probs(
    features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, temperature: float = 1.0
) -> Tensor:
    """[rows] the log-probability of each row's target."""
    size = _rows_at_once(weight)
    parts = zip((features / temperature).split(size), targets.split(size), strict=True)
    bias = bias / temperature
    return -torch.cat(
        [F.cross_entropy(linear(x, weight, bias), y, reduction="none") for x, y in parts]
    )


class _SummedLoss(torch.autograd.Function):
    """Finds the gradients while the probabilities are at hand, and so never stores them."""

    @staticmethod
    def forward(
        ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor
    ) -> Tensor:
        size, bias2 = _rows_at_once(weight), bias * LOG2_E
        loss = features.new_zeros(())
        by_features = []
        by_weight, by_bias = weight.new_zeros(weight.T.shape), torch.zeros_like(bias)
        for rows, ids in zip(features.split(size), targets[:, None].split(size), strict=True):
            x, y, real = rounded(rows), rounded(ids), rounded(torch.ones_like(rows[:, :1]))
            logits = product(x * LOG2_E, weight, bias2)
            chosen = logits.sub_(logits.amax(1, keepdim=True)).gather(1, y)
            total = logits.exp2_().sum(1, keepdim=True)
            loss += ((total.log2() - chosen) * real).sum()
            errors = logits.scatter_add_(1, y, -total)  # (softmax - one-hot), times `total`
            by_features.append((product(errors, weight.T) / total)[: len(rows)])
            by_weight += product((x / total).T.contiguous(), errors.T)
            by_bias.addmv_(errors.T, (real / total)[:, 0])
        ctx.save_for_backward(torch.cat(by_features), by_weight, by_bias)
        return loss / LOG2_E

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        by_features, by_weight, by_bias = ctx.saved_tensors
        return by_features * grad, by_weight.T.contiguous().mul_(grad), by_bias * grad, None


def mean_cross_entropy(features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """The mean negative log-probability of the targets, or 0 if there are none."""
    if torch.is_grad_enabled():
        total: Tensor = _SummedLoss.apply(features, weight, bias, targets)  # type: ignore[no-untyped-call]
    else:
        total = -target_log_probs(features, weight, bias, targets).sum()
    return total / max(len(targets), 1)
