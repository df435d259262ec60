"""Batches of texts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sparring.data.examples import Example
from sparring.data.tokens import Rows, Tokens


class Samples:
    """A batch of texts. Made from tokens alone, it decodes them when `texts` is first read."""

    def __init__(
        self,
        texts: Sequence[str] | None = None,
        groups: Sequence[str | None] | None = None,
        prompts: Sequence[str | None] | None = None,
        columns: Sequence[Mapping[str, Any]] | None = None,
        *,
        tokens: Tokens | None = None,
        context: Tensor | None = None,
    ) -> None:
        self._texts = None if texts is None else list(texts)
        self._tokens = tokens
        self.groups = [None] * len(self) if groups is None else list(groups)
        """Each text's group, such as the essay set that it belongs to, or None."""
        self.prompts = [None] * len(self) if prompts is None else list(prompts)
        """The prompt that each text answers, or None."""
        self.columns = [{}] * len(self) if columns is None else list(columns)
        """The other columns of each text's row, as JSON data. They are only to be read."""
        self.context = context
        """What the generator wrote each row from, such as a seed text. Only it can read this."""

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Samples:
        """Real texts, without their labels."""
        rows = [(each.text, each.group, each.prompt, each.columns or {}) for each in examples]
        return cls(*zip(*rows, strict=True))

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]]) -> Samples:
        """The reverse of `records`."""
        return cls.of(
            Example(e["text"], None, e.get("group"), e.get("prompt"), e.get("columns"))
            for e in records
        )

    def __len__(self) -> int:
        return len(self.texts) if self._tokens is None else len(self._tokens)

    @property
    def texts(self) -> list[str]:
        if self._texts is None:
            tokens = self._tokens
            self._texts = list(map(tokens.tokenizer.decode, tokens.each_row())) if tokens else []
        return self._texts

    def tokens(self, tokenizer: Any) -> Tokens:
        """The texts as `tokenizer` reads them. That is free if it is the one that wrote them."""
        if self._tokens is not None and self._tokens.tokenizer is tokenizer:
            return self._tokens
        tokens = Tokens.of(tokenizer, map(tokenizer.encode, self.texts))
        if self._tokens is None:
            self._tokens = tokens
        return tokens

    def details(self, rows: Rows | None = None) -> dict[str, Any]:
        """The groups, prompts and columns of these rows, or all, to give to other `Samples`."""
        fields = {"groups": self.groups, "prompts": self.prompts, "columns": self.columns}
        if rows is None:
            return fields
        listed = np.asarray(rows, dtype=np.int64).tolist()
        return {name: [values[row] for row in listed] for name, values in fields.items()}

    def take(self, rows: Rows) -> Samples:
        """The given rows, in the given order."""
        index = np.asarray(rows, dtype=np.int64)
        return Samples(
            None if self._texts is None else [self._texts[row] for row in index.tolist()],
            **self.details(index),
            tokens=None if self._tokens is None else self._tokens.take(index),
            context=None if self.context is None else self.context[torch.from_numpy(index)],
        )

    def blank(self) -> Samples:
        """What these texts carry, such as their prompts, with no text."""
        return Samples([""] * len(self), **self.details())

    def conversations(self) -> list[list[dict[str, str]]]:
        """Each prompt as chat messages. The column `prompt` has those of one that was a chat."""
        return [
            columns.get("prompt") or ([{"role": "user", "content": prompt}] if prompt else [])
            for prompt, columns in zip(self.prompts, self.columns, strict=True)
        ]

    def each(self) -> Iterator[Samples]:
        """Each text alone, with no ids or context."""
        rows = zip(self.texts, self.groups, self.prompts, self.columns, strict=True)
        return (Samples([text], [group], [prompt], [row]) for text, group, prompt, row in rows)

    def records(self) -> list[dict[str, Any]]:
        """Each `text`, with any `group`, `prompt` and `columns`, as a log has them."""
        rows = zip(self.texts, self.groups, self.prompts, self.columns, strict=True)
        full = ({"text": t, "group": g, "prompt": p, "columns": c or None} for t, g, p, c in rows)
        return [{key: value for key, value in each.items() if value is not None} for each in full]

    def whole_sentences(self) -> Samples:
        """These texts, with any that the length limit stopped ending at its last full sentence."""
        tokens = self._tokens
        if tokens is None or tokens.tokenizer.too_long == "truncate" or bool(tokens.ended.all()):
            return self
        texts = list(self.texts)
        for row in (~tokens.ended).nonzero()[:, 0].tolist():
            # A word after the text shows whether its last sentence was over.
            *whole, _ = tokens.tokenizer.genome(texts[row] + " A")
            given = tokens.tokenizer.decode(tokens.ids[row, : tokens.given[row]].tolist())
            if len(shorter := "".join(whole).strip()) > len(given):
                texts[row] = shorter
        return self if texts == self.texts else Samples(texts, **self.details())

    def in_group(self, group: str | None) -> Samples:
        """These texts, with `group` for each that has none."""
        if group is None:
            return self
        groups = [group if own is None else own for own in self.groups]
        return Samples(
            self._texts,
            groups,
            self.prompts,
            self.columns,
            tokens=self._tokens,
            context=self.context,
        )

    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        """`count` different rows at random, or all of them if there are fewer."""
        return self.take(rng.choice(len(self), min(count, len(self)), replace=False))

    def by_length(self, size: int) -> list[NDArray[np.int64]]:
        """Row numbers in batches of at most `size`, each holding texts of similar length."""
        if self._texts is None and self._tokens is not None:
            lengths = self._tokens.lengths.cpu().numpy()
        else:
            lengths = np.array([len(text) for text in self.texts])
        order = np.argsort(lengths, kind="stable")
        return [order[start : start + size] for start in range(0, len(order), size)]
