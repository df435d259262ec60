"""Divides texts into batches with little padding."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def batches(lengths: NDArray[np.int64], tokens: int) -> Iterator[tuple[NDArray[np.int64], int]]:
    """Rows that hold about so many tokens, and their longest. Empty ones are left out."""
    order = np.argsort(-lengths, kind="stable")
    while len(order) and (longest := int(lengths[order[0]])):
        rows, order = np.split(order, [max(tokens // longest, 1)])
        yield rows, longest
