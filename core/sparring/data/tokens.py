"""Batches of token ids."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Rows = Sequence[int] | NDArray[np.int64]


@dataclass(frozen=True)
class Tokens:
    """Token ids, a row per text. After its text, a row holds the tokenizer's `filler`."""

    tokenizer: Any
    """The `Tokenizer` that numbered them."""
    ids: Tensor
    """[texts, width], with room for every end token."""
    lengths: Tensor
    """[texts] tokens in each text, not counting the end token."""
    ended: Tensor
    """[texts] whether an end token follows. A text that was cut has none."""
    given: Tensor
    """[texts] leading tokens that were a prompt or a kept prefix, not the generator's choice."""

    @classmethod
    def of(cls, tokenizer: Any, rows: Iterable[Sequence[int]]) -> Tokens:
        """Pad rows of ids, cutting them to the tokenizer's `max_length`."""
        limit = tokenizer.max_length
        # Compact arrays, filled a row at a time, keep a corpus of millions of texts small.
        flat, counts = array("i"), array("q")
        for row in rows:
            flat.extend(row[:limit])
            counts.append(len(row))
        sizes = np.array(counts, dtype=np.int64)
        lengths, ended = sizes.clip(max=limit), (sizes <= limit) & (tokenizer.end is not None)
        width = (lengths + ended).max(initial=1)
        ids = np.full((len(sizes), width), tokenizer.filler, dtype=np.int64)
        ids[np.arange(width) < lengths[:, None]] = np.frombuffer(flat, dtype=np.intc)
        fields = (ids, lengths, ended, np.zeros_like(lengths))
        return cls(tokenizer, *map(torch.from_numpy, fields))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def steps(self) -> Tensor:
        """[texts] tokens in each row, with the end token."""
        return self.lengths + self.ended

    @property
    def predicted(self) -> Tensor:
        """[texts, width] the positions that count: up to the end token, not given, not unknown."""
        positions = torch.arange(self.ids.shape[1], device=self.ids.device)
        inside = (positions >= self.given[:, None]) & (positions < self.steps[:, None])
        return inside & self.ids.lt(self.tokenizer.outputs)

    @property
    def previous(self) -> Tensor:
        """[texts, width] the token before each position, beginning with the start token."""
        return torch.nn.functional.pad(self.ids[:, :-1], (1, 0), value=self.tokenizer.start)

    def take(self, rows: Rows) -> Tokens:
        """The given rows, no wider than they need."""
        index = torch.as_tensor(np.asarray(rows, dtype=np.int64), device=self.ids.device)
        lengths, ended = self.lengths[index], self.ended[index]
        width = max(int((lengths + ended).max()), 1) if len(index) else 1
        return Tokens(self.tokenizer, self.ids[index, :width], lengths, ended, self.given[index])

    def after(self, beginnings: Tensor) -> Tokens:
        """These texts, each behind its row of [texts, width] ids, which count as `given`."""
        ids, more = torch.cat([beginnings.to(self.ids), self.ids], 1), beginnings.shape[1]
        return Tokens(self.tokenizer, ids, self.lengths + more, self.ended, self.given + more)

    def to(self, device: torch.device) -> Tokens:
        fields = (self.ids, self.lengths, self.ended, self.given)
        return Tokens(self.tokenizer, *(field.to(device) for field in fields))

    def rows(self) -> list[list[int]]:
        """Each text's ids, without end token or filler."""
        return list(self.each_row())

    def each_row(self) -> Iterator[list[int]]:
        """`rows`, without holding them all at once."""
        for ids, lengths in zip(self.ids.split(4096), self.lengths.split(4096), strict=True):
            yield from (row[:n] for row, n in zip(ids.tolist(), lengths.tolist(), strict=True))

    @classmethod
    def join(cls, batches: Sequence[Tokens]) -> Tokens:
        tokenizer, width = batches[0].tokenizer, max(batch.ids.shape[1] for batch in batches)
        ids = [
            torch.nn.functional.pad(b.ids, (0, width - b.ids.shape[1]), value=tokenizer.filler)
            for b in batches
        ]
        rest = zip(*((b.lengths, b.ended, b.given) for b in batches), strict=True)
        return cls(tokenizer, torch.cat(ids), *(torch.cat(field) for field in rest))
