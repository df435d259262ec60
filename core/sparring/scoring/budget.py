"""Divides a critic's `max_calls` among a run's purposes and stages.

The shares are fixed, so measuring more or less never changes what a strategy gets.
"""

from collections.abc import Sequence
from dataclasses import dataclass

SCALE_TEXTS = 256
SCALE_SHARE, MEASURING_SHARE = 0.1, 0.2


@dataclass(frozen=True)
class Use:
    """What one stage wants of one critic."""

    steers: bool
    measures: bool
    """Whether its final texts will be new to the critic, as a search's are not."""
    limit: int | None


@dataclass(frozen=True)
class Allowance:
    """What one stage may send to one critic."""

    steers: bool
    strategy: int
    measuring: int
    keep: int
    """What the strategy must leave, for measuring and for later stages."""


def scale_texts(cap: int | None) -> int:
    """How many real texts give the critic its scale."""
    return SCALE_TEXTS if cap is None else min(max(int(SCALE_SHARE * cap), 2), SCALE_TEXTS)


def allowance(cap: int, uses: Sequence[Use], spent: Sequence[int]) -> Allowance:
    """For the next stage, given the `critic_calls` that each stage before it took."""
    rest, measured = cap - scale_texts(cap), sum(use.measures for use in uses)
    steers = any(use.steers for use in uses)
    measuring = (int(MEASURING_SHARE * cap) if steers else rest) // max(measured, 1)
    taken = sum(calls for use, calls in zip(uses, spent, strict=False) if use.steers)
    pool, ahead = max(rest - measured * measuring - taken, 0), uses[len(spent) :]
    # Stages share in proportion to their own limits. One with none asks for what is left.
    limits = [use.limit for use in ahead if use.steers]
    usual = max(
        (pool - sum(filter(None, limits))) // max(limits.count(None), 1),
        pool // max(len(limits), 1),
        1,
    )
    wants = [limit or usual for limit in limits]
    own = pool * wants[0] // sum(wants) if ahead[0].steers else 0
    later = pool - own + measuring * sum(use.measures for use in ahead)
    return Allowance(ahead[0].steers, own, measuring * ahead[0].measures, later)
