"""What a component spends at an outside service."""

import math
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any, Self


class Account:
    """Counts, and answers that were paid for. In a run they are on disk at once, for good."""

    def __init__(self, write: Callable[[dict[str, Any]], None] | None = None) -> None:
        self.counts: Counter[str] = Counter()
        """They go to `usage` in the run's summary."""
        self.answers: dict[str, str] = {}
        self._write, self._lock = write or (lambda record: None), threading.Lock()
        self._capped = write is not None

    def add(self, what: str, count: int = 1, cap: float = math.inf) -> bool:
        """Count so many more, unless that would pass `cap`. Return whether they were counted.

        A cap is for a run: what a user asks of a finished one is not held to it.
        """
        with self._lock:
            if allowed := self.counts[what] + count <= cap or not self._capped:
                self._write({"what": what, "count": count})
                self.counts[what] += count
            return allowed

    def keep(self, key: str, answer: str) -> None:
        """Put an answer among `answers`."""
        with self._lock:
            self._write({"key": key, "answer": answer})
            self.answers[key] = answer

    def __deepcopy__(self, memo: Any) -> Self:
        return self
