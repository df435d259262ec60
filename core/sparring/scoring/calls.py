"""The count of what one critic is sent, and its answers, on disk from the moment they exist."""

import math
import struct
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sparring.scoring.cache import KEY_BYTES, ScoreCache

RECORD = struct.Struct(f"<?{KEY_BYTES}sd")
"""True, a purpose and a count of texts sent; or false, a text's key and its score."""


class Calls:
    """Never rewound to a checkpoint: what was sent stays counted, and answers stay known."""

    def __init__(self, cap: int | None = None) -> None:
        self.by_purpose: Counter[str] = Counter()
        self.left: float = math.inf if cap is None else cap
        self.answers = ScoreCache()
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()

    @contextmanager
    def kept_in(self, path: Path) -> Iterator[None]:
        """Take up the records of a file, and add to it. It has no buffer that a kill could lose."""
        path.parent.mkdir(exist_ok=True)
        with path.open("ab", buffering=0) as file:
            file.truncate(path.stat().st_size // RECORD.size * RECORD.size)
            for sent, name, number in RECORD.iter_unpack(path.read_bytes()):
                if sent:
                    self.spend(name.rstrip(b"\0").decode(errors="ignore"), int(number))
                else:
                    self.answers[name] = number
                    self.answers.trim()
            self._file = file
            try:
                yield
            finally:
                self._file = None

    def spend(self, purpose: str, wanted: int) -> int:
        """Count texts that are about to be sent. Return how many of them the cap allows."""
        with self._lock:
            if count := int(max(min(wanted, self.left), 0)):
                self._write(RECORD.pack(True, purpose.encode(), count))
                self.by_purpose[purpose] += count
                self.left -= count
            return count

    def keep(self, answers: Iterable[tuple[bytes, float]]) -> None:
        with self._lock:
            records = []
            for key, score in answers:
                self.answers[key] = score
                records.append(RECORD.pack(False, key, score))
            self._write(b"".join(records))

    def _write(self, records: bytes) -> None:
        while self._file and records:  # a disk that is filling up takes a part, then refuses
            records = records[self._file.write(records) :]
