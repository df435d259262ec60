"""A corpus as one tokenizer sees it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

from sparring.corpus import SPLITS, Corpus
from sparring.errors import UsageError
from sparring.samples import Samples, Tokens

if TYPE_CHECKING:
    from sparring.interfaces.data import DataSource
    from sparring.interfaces.tokenizer import Tokenizer

T = TypeVar("T")


class Dataset:
    """Real texts in three forms: whole in `corpus`, `encoded` to learn from, and `rewritten`."""

    def __init__(self, source: DataSource, corpus: Corpus, tokenizer: Tokenizer) -> None:
        self.source = source
        self.corpus = corpus
        self.tokenizer = tokenizer
        self._derived: dict[Hashable, Any] = {}
        self._too_long: dict[str, int] = {}

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """Compute something from the data once, such as a table of its n-grams."""
        if key not in self._derived:
            self._derived[key] = make()
        value: T = self._derived[key]
        return value

    def whole(self, split: str) -> Samples:
        """A split's original texts."""
        examples = self.corpus[split]
        return Samples([each.text for each in examples], [each.group for each in examples])

    def encoded(self, split: str) -> Samples:
        """A split as tokens, with texts that are too long cut or dropped."""
        return self.derived(("encoded", split), lambda: self._encode(split))

    def rewritten(self, split: str) -> Samples:
        """A split as a generator with this tokenizer could write it: no unknown words either.

        Generated texts are compared with these, or spacing, length and rare words would give
        them away.
        """

        def rewrite() -> Samples:
            samples, tokenizer = self.encoded(split), self.tokenizer
            tokens = samples.tokens(tokenizer)
            if bool((tokens.ids < tokenizer.outputs).all()):
                return samples
            known = ([i for i in row if i < tokenizer.outputs] for row in tokens.rows())
            return Samples(groups=samples.groups, tokens=Tokens.of(tokenizer, known))

        return self.derived(("rewritten", split), rewrite)

    def describe(self) -> dict[str, Any]:
        """How many texts were read, and how many were dropped or cut, for the run's summary."""
        sizes = {split: len(self.encoded(split)) for split in SPLITS}
        reason = f"longer than {self.tokenizer.max_length} tokens"
        too_long = +Counter({reason: sum(self._too_long.values())})
        dropped, cut = dict(self.corpus.dropped), dict(too_long)
        if self.tokenizer.drops_long_texts:
            dropped, cut = dropped | cut, {}
        valid = self.encoded("valid").tokens(self.tokenizer)
        unknown = int((valid.ids >= self.tokenizer.outputs).sum())
        return {
            "texts": sum(sizes.values()) + sum(dropped.values()),
            "checksum": self.corpus.checksum,
            "splits": sizes,
            "dropped": dropped,
            "cut": cut,
            "notes": self.source.notes,
            "vocabulary": self.tokenizer.outputs,
            "unknown_share": unknown / max(int(valid.lengths.sum()), 1),
        }

    def _encode(self, split: str) -> Samples:
        tokenizer, limit = self.tokenizer, self.tokenizer.max_length
        rows = [(tokenizer.encode(x.text)[: limit + 1], x.group) for x in self.corpus[split]]
        self._too_long[split] = sum(len(ids) > limit for ids, _ in rows)
        if tokenizer.drops_long_texts:
            rows = [(ids, group) for ids, group in rows if len(ids) <= limit]
            if not rows and split != "test":
                raise UsageError(
                    f"The corpus is too small: every {split} text is longer than {limit} tokens. "
                    "Raise tokenizer.max_length, or set tokenizer.too_long=cut."
                )
        tokens = Tokens.of(tokenizer, (ids for ids, _ in rows))
        return Samples(groups=[group for _, group in rows], tokens=tokens)
