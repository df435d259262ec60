"""One safe gradient step."""

import torch

from sparring.errors import RunError


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor, clip: float | None) -> float:
    """Take one gradient step and return the loss. No weight changes unless all is finite."""
    optimiser.zero_grad()
    loss.backward()
    parameters = [p for group in optimiser.param_groups for p in group["params"]]
    if clip is None:  # a sum is finite only if its terms are, and is quicker than a norm
        size = sum(p.grad.sum() for p in parameters if p.grad is not None)
    else:
        size = torch.nn.utils.clip_grad_norm_(parameters, clip, foreach=True)
    if not bool((loss.detach() + size).isfinite()):
        raise RunError("The loss or its gradient is no longer a finite number. Try a lower `lr`.")
    optimiser.step()
    return float(loss.detach())
