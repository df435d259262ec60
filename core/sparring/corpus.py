"""Real texts with their labels and groups, and their division into splits."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sparring.errors import UsageError

SPLITS = ("train", "valid", "test")
MOST_HELD_OUT = 5000
"""The default split holds out a tenth, but no more texts than measuring needs."""


class Example(NamedTuple):
    """One real text."""

    text: str
    label: float | None = None
    group: str | None = None


@dataclass(frozen=True)
class Corpus:
    """Whole, original texts in three splits that have no text in common."""

    train: Sequence[Example]
    valid: Sequence[Example]
    test: Sequence[Example]
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Rows that were read and left out, counted by reason."""

    def __getitem__(self, split: str) -> Sequence[Example]:
        return {"train": self.train, "valid": self.valid, "test": self.test}[split]

    @cached_property
    def checksum(self) -> str:
        """A digest of the splits' content, whatever file format held it."""
        digest = hashlib.sha256()
        for split in SPLITS:
            for example in self[split]:
                digest.update(json.dumps([split, *example]).encode())
        return digest.hexdigest()

    @classmethod
    def divide(
        cls,
        examples: Sequence[Example],
        *,
        seed: int = 0,
        valid: float | Sequence[Example] | None = None,
        test: float | Sequence[Example] | None = None,
        dropped: Mapping[str, int] | None = None,
    ) -> Corpus:
        """Split `examples`. `valid` and `test` are each a share to draw, or the texts themselves.

        Copies of a text stay together. A copy of a given held-out text is dropped and counted.
        """
        counts = Counter(dropped or {})
        taken: set[str] = set()

        def untaken(candidates: Sequence[Example], split: str) -> list[Example]:
            kept = [each for each in candidates if " ".join(each.text.split()) not in taken]
            counts[f"{split} text that is also held out"] += len(candidates) - len(kept)
            return kept

        held_out: dict[str, list[Example]] = {}
        shares: dict[str, float | None] = {}
        for split, request in (("test", test), ("valid", valid)):
            if isinstance(request, Sequence):
                held_out[split] = untaken(request, split)
                taken.update(" ".join(each.text.split()) for each in request)
            else:
                shares[split] = request
        splits = _draw(untaken(examples, "train"), shares, seed) | held_out
        if not splits["train"] or not splits["valid"]:
            sizes = ", ".join(f"{len(splits[split])} {split}" for split in SPLITS)
            raise UsageError(
                f"The corpus is too small: its texts divide into {sizes}. Training and validation "
                "each need a text of their own; a few hundred in all is a useful start."
            )
        return cls(splits["train"], splits["valid"], splits["test"], dict(+counts))


def _draw(
    examples: Sequence[Example], shares: Mapping[str, float | None], seed: int
) -> dict[str, list[Example]]:
    """Rank distinct texts by a seeded hash and deal them out, so that file order has no say."""
    ranks = [
        hashlib.blake2b(
            f"{seed} {' '.join(each.text.casefold().split())}".encode(), digest_size=12
        ).digest()
        for each in examples
    ]
    distinct = sorted(set(ranks))
    owner: dict[bytes, str] = {}
    for split, share in shares.items():
        wanted = min(len(distinct) / 10, MOST_HELD_OUT) if share is None else len(distinct) * share
        count = max(round(wanted), 1) if wanted else 0
        owner.update(dict.fromkeys(distinct[len(owner) : len(owner) + count], split))
    splits: dict[str, list[Example]] = {split: [] for split in SPLITS}
    for example, rank in zip(examples, ranks, strict=True):
        splits[owner.get(rank, "train")].append(example)
    return splits
