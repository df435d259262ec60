"""Keeps a population from filling with variants of its best text."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable
from itertools import chain

HOLDERS_REMEMBERED = 8
"""Per feature. That keeps the work linear, and a near copy shares rare features too."""


class Crowd:
    """The texts admitted so far, each as a set of features."""

    def __init__(self, max_overlap: float) -> None:
        self.max_overlap = max_overlap
        self._holders: defaultdict[Hashable, deque[int]] = defaultdict(
            lambda: deque(maxlen=HOLDERS_REMEMBERED)
        )
        self._size = 0

    def admit(self, features: Iterable[Hashable]) -> bool:
        """Add a text, unless one member has more than `max_overlap` of its features."""
        holders = [self._holders[feature] for feature in set(features)]
        shared = Counter(chain.from_iterable(holders))
        if max(shared.values(), default=0) > self.max_overlap * len(holders):
            return False
        for each in holders:
            each.append(self._size)
        self._size += 1
        return True
