"""Every `Account` of a run, kept in one file."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from sparring.interfaces.account import Account


class Accounts(dict[str, Account]):
    """By their owners' names. One is opened when it is first asked for."""

    def __init__(self) -> None:
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()

    def __missing__(self, name: str) -> Account:
        return self.setdefault(name, Account(lambda record: self._write({"of": name} | record)))

    @contextmanager
    def kept_in(self, path: Path) -> Iterator[None]:
        """Take up a file's records, and add to it. A kill may have left half a line."""
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            *lines, unfinished = path.read_bytes().split(b"\n")
            file.truncate(path.stat().st_size - len(unfinished))
            for each in map(json.loads, lines):
                if "key" in each:
                    self[each["of"]].keep(each["key"], each["answer"])
                else:
                    self[each["of"]].add(each["what"], each["count"])
            self._file = file
            try:
                yield
            finally:
                self._file = None

    def totals(self) -> dict[str, dict[str, int]]:
        return {name: dict(sorted(e.counts.items())) for name, e in self.items() if e.counts}

    def _write(self, record: dict[str, Any]) -> None:
        with self._lock:
            if self._file:
                self._file.write(json.dumps(record).encode() + b"\n")
                self._file.flush()
