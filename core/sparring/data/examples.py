"""Real texts in memory, compressed once there are very many."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple, overload

PLAIN_CHARACTERS = 50_000_000
"""How much text is held as it is. A million news stories would take 5 GB that way."""
SHORTEST_PACKED = 200


class Example(NamedTuple):
    """One real text."""

    text: str
    label: float | None = None
    group: str | None = None
    prompt: str | None = None
    """What the text answers."""
    columns: Mapping[str, Any] | None = None
    """The other columns of its row, as JSON data."""


_Held = Example | tuple[Any, ...]


def _unpacked(held: _Held) -> Example:
    if isinstance(held, Example):
        return held
    return Example(zlib.decompress(held[0]).decode(), *held[1:])


class Examples(Sequence[Example]):
    """A list of examples that takes under half the memory when it is large."""

    def __init__(self, examples: Iterable[Example] = ()) -> None:
        self._held: list[_Held] = []
        self._characters = 0
        if isinstance(examples, Examples):
            self._held, self._characters = list(examples._held), examples._characters
        else:
            for example in examples:
                self.append(example)

    def append(self, example: Example) -> None:
        self._characters += len(example.text)
        if self._characters > PLAIN_CHARACTERS and len(example.text) >= SHORTEST_PACKED:
            packed = zlib.compress(example.text.encode(), level=1)
            self._held.append((packed, *example[1:]))
        else:
            self._held.append(example)

    def where(self, wanted: Iterable[bool]) -> Examples:
        """Those for which `wanted` is true. They share their texts with this list."""
        chosen = Examples()
        chosen._held = list(compress(self._held, wanted))
        return chosen

    def __len__(self) -> int:
        return len(self._held)

    def __iter__(self) -> Iterator[Example]:
        return map(_unpacked, self._held)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> list[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | list[Example]:
        if isinstance(index, slice):
            return list(map(_unpacked, self._held[index]))
        return _unpacked(self._held[index])
