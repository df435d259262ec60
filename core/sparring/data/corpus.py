"""Real texts with their labels and groups, and their division into splits."""

from __future__ import annotations

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import regex

from sparring.data.examples import Example, Examples
from sparring.errors import UsageError

SPLITS = ("train", "valid", "test")
MOST_HELD_OUT = 5000
"""The default split holds out a tenth, but no more texts than measuring needs."""
FEWEST_PROMPTS, MANY = 20, 100
_MARKS = regex.compile(r"[\p{P}\p{Cf}\s]+")
_ASCII_MARKS = bytes(code for code in range(128) if _MARKS.match(chr(code)))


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
                row = example if example.prompt or example.columns else example[:3]
                digest.update(json.dumps([split, *row], sort_keys=True).encode())
        return digest.hexdigest()

    @cached_property
    def groups(self) -> dict[str, int]:
        """Each group's number of training texts, in the order of first appearance."""
        return dict(Counter(each.group for each in self.train if each.group is not None))

    @cached_property
    def has_prompts(self) -> bool:
        return any(each.prompt for each in self.train)

    @cached_property
    def has_texts(self) -> bool:
        """False if it has only prompts."""
        return any(each.text for each in self.train)

    def rewritten(self, change: Callable[[Example], Iterable[Example]]) -> Corpus:
        """The same splits, with each example replaced by any number of others."""
        splits = (Examples(new for old in self[split] for new in change(old)) for split in SPLITS)
        train, valid, test = splits
        return replace(self, train=train, valid=valid, test=test)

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

        Texts that differ only in case, spacing or punctuation are copies, and stay together. A
        copy of a given held-out text is dropped and counted. Where texts have prompts that are
        not mere classes, all this holds for the prompts instead.
        """
        counts = Counter(dropped or {})
        taken: set[bytes] = set()
        given = [each for part in (valid, test) if isinstance(part, Sequence) for each in part]
        by_prompt = _prompts_divide(examples, given)

        def unit(example: Example) -> str:
            return (example.prompt if by_prompt else None) or example.text

        def untaken(candidates: Sequence[Example], split: str) -> Examples:
            kept = Examples(candidates)
            if taken:
                kept = kept.where(essence(unit(each)) not in taken for each in kept)
            what = "whose prompt" if by_prompt else "that"
            counts[f"{split} text {what} is also held out"] += len(candidates) - len(kept)
            return kept

        held_out: dict[str, Examples] = {}
        shares: dict[str, float | None] = {}
        for split, request in (("test", test), ("valid", valid)):
            if isinstance(request, Sequence):
                held_out[split] = untaken(request, split)
                taken.update(essence(unit(each)) for each in request)
            else:
                shares[split] = request
        splits = _draw(untaken(examples, "train"), unit, shares, seed) | held_out
        if not splits["train"] or not splits["valid"]:
            sizes = ", ".join(f"{len(splits[split])} {split}" for split in SPLITS)
            raise UsageError(
                f"The corpus is too small: its texts divide into {sizes}. Training and validation "
                "each need a text of their own; a few hundred in all is a useful start."
            )
        return cls(splits["train"], splits["valid"], splits["test"], dict(+counts))


def _prompts_divide(examples: Sequence[Example], held_out: Sequence[Example]) -> bool:
    """Whether the prompts are to be divided. Classes are few, or have many texts each, or are
    shared by the splits that the user gave."""
    if not any(each.prompt for each in examples):
        return False
    counts = Counter(each.prompt for each in examples)
    if not any(each.text for each in examples):
        return True
    shared = sum(counts[prompt] for prompt in {each.prompt for each in held_out})
    classes = len(counts) < FEWEST_PROMPTS or len(counts) < MANY <= len(examples) / len(counts)
    return not classes and 2 * shared <= len(examples)


def essence(text: str) -> bytes:
    """A digest of a text without its case, spacing and punctuation, unless that is all of it."""
    plain = text if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFKC", text))
    letters = plain.casefold().encode(errors="replace").translate(None, _ASCII_MARKS)
    return hashlib.sha256(letters or text.encode(errors="replace")).digest()[:12]


def _draw(
    examples: Examples,
    unit: Callable[[Example], str],
    shares: Mapping[str, float | None],
    seed: int,
) -> dict[str, Examples]:
    """Rank distinct texts by a seeded hash and deal them out, so that file order has no say."""
    ranks = [
        hashlib.blake2b(
            f"{seed} {' '.join(unit(each).casefold().split())}".encode(), digest_size=12
        ).digest()
        for each in examples
    ]
    essences, lowest = [essence(unit(each)) for each in examples], dict[bytes, bytes]()
    for key, rank in zip(essences, ranks, strict=True):
        lowest[key] = min(rank, lowest.get(key, rank))
    ranks, distinct = [lowest[each] for each in essences], sorted(lowest.values())
    owner: dict[bytes, str] = {}
    for split, share in shares.items():
        wanted = min(len(distinct) / 10, MOST_HELD_OUT) if share is None else len(distinct) * share
        count = max(round(wanted), 1) if wanted else 0
        owner.update(dict.fromkeys(distinct[len(owner) : len(owner) + count], split))
    return {
        split: examples.where(owner.get(rank, "train") == split for rank in ranks)
        for split in SPLITS
    }
