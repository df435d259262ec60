"""Turns Ctrl-C and SIGTERM into a stop at a point from which a run can resume."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from sparring.errors import Interrupted


class Signals:
    """A signal stops the run at once, unless it is `deferred`. A second one always does."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._deferring = False

    @contextmanager
    def caught(self) -> Iterator[None]:
        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        before = {number: signal.signal(number, self._handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Note a signal in `received` and raise it on leaving, so that there is time to save."""
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
        if self.received is not None:
            raise Interrupted(self.received)

    def simulate(self) -> None:
        """Act as on Ctrl-C. This works in any thread."""
        self._handle(signal.SIGINT, None)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if not self._deferring or self.received is not None:
            raise Interrupted(number)
        self.received = number
