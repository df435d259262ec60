"""`generator.sentences`: any generator learns sentences, and writes texts of several."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

import sparring
from sparring import (
    Dataset,
    Example,
    Samples,
    Stream,
    Tokenizer,
    Tokens,
    join_sentences,
    split_sentences,
    with_space,
)
from sparring.kit import GeneratorWrapper

Rows = Sequence[int] | np.ndarray
TEXTS_FOR_A_MEDIAN = 5000


def sentences_of(text: str, language: str) -> list[str]:
    return [sentence.strip() for sentence in split_sentences(text, language)]


class MultiSentenceTokenizer(Tokenizer):
    """Up to `sentences` sentences of another tokenizer, with its end token between them."""

    end: int
    too_long = "truncate"

    def __init__(self, inner: Tokenizer, sentences: int) -> None:
        super().__init__()
        assert inner.end is not None
        self.inner, self.sentences = inner, sentences
        self.size, self.outputs = inner.size, inner.outputs
        self.start, self.end, self.language = inner.start, inner.end, inner.language
        self.prompt_length = inner.prompt_length
        self.max_length = sentences * (inner.max_length + 1) - 1

    def split(self, text: str) -> list[str]:
        return self.inner.split(text)

    def join(self, tokens: Sequence[str]) -> str:
        return self.inner.join(tokens)

    def plain(self, token: str) -> str:
        return self.inner.plain(token)

    def spell(self, ids: Iterable[int]) -> list[str]:
        return self.inner.spell(ids)

    def encode(self, text: str) -> list[int]:
        inner, leading = self.inner, sentences_of(text, self.language)[: self.sentences]
        return self.chained(inner.encode(each)[: inner.max_length] for each in leading)

    def decode(self, ids: Iterable[int]) -> str:
        return join_sentences(with_space(self.inner.decode(row)) for row in self.parted(ids))

    def chained(self, rows: Iterable[Sequence[int]]) -> list[int]:
        return list(chain.from_iterable([*row, self.end] for row in rows))[:-1]

    def parted(self, ids: Iterable[int]) -> list[list[int]]:
        rows: list[list[int]] = [[]]
        for token in ids:
            if token == self.end:
                rows.append([])
            else:
                rows[-1].append(token)
        return rows


class Passages(Dataset):
    """Runs of sentences to compare with, and single sentences to learn from."""

    tokenizer: MultiSentenceTokenizer

    def __init__(self, whole: Dataset, count: int) -> None:
        super().__init__(whole.source, whole.corpus, MultiSentenceTokenizer(whole.tokenizer, count))

    @cached_property
    def base(self) -> Dataset:
        corpus = self.corpus.rewritten(
            lambda each: (
                each._replace(text=text)
                for text in sentences_of(each.text, self.tokenizer.language)
            )
        )
        return Dataset(self.source, corpus, self.tokenizer.inner)

    def to_base(self, samples: Samples) -> Samples:
        return _one_by_one(samples, self.tokenizer)

    def passages(self, split: str) -> Iterator[Example]:
        """Every run of so many sentences. Openings alone would differ from the lessons in style."""
        count, inner = self.tokenizer.sentences, self.tokenizer.inner
        for example in self.corpus[split]:
            sentences = [
                each
                for each in split_sentences(example.text, inner.language)
                if inner.too_long != "drop" or len(inner.encode(each.strip())) <= inner.max_length
            ]
            for start in range(0, max(len(sentences) - count + 1, bool(sentences)), count):
                yield example._replace(text=join_sentences(sentences[start : start + count]))


def _one_by_one(samples: Samples, tokenizer: Tokenizer) -> Samples:
    split = (sentences_of(text, tokenizer.language) for text in samples.texts)
    parts = [(row, each) for row, sentences in enumerate(split) for each in sentences]
    return Samples([each for _, each in parts], **samples.details([row for row, _ in parts]))


class MultiSentence(GeneratorWrapper):
    """The generator learns single sentences, and writes texts of several, each independently.

    The tokenizer's `max_length` is then that of a sentence.
    """

    class Options(sparring.Options):
        shorthand = "count"

        count: Annotated[int, Field(ge=1, le=1000)] | Literal["median"]
        """The sentences in a text, or `median` for as many as the median real text has."""

    tokenizer: MultiSentenceTokenizer

    @classmethod
    def settle(cls, options: Options, data: Dataset) -> Options:
        if data.tokenizer.end is None:
            raise sparring.UsageError(
                "generator.sentences: these texts have one length and no `sentences`."
            )
        if isinstance(options.count, int):
            return options
        leading = islice(data.corpus.train, TEXTS_FOR_A_MEDIAN)
        return cls.Options(
            count=statistics.median_high(
                len(sentences_of(e.text, data.tokenizer.language)) for e in leading
            )
        )

    @classmethod
    def tokenizer_for(cls, options: Any, inner: Tokenizer) -> Tokenizer:
        return MultiSentenceTokenizer(inner, options.count)

    @classmethod
    def dataset(cls, options: Any, data: Dataset) -> Dataset:
        return data.derived(("passages", options.count), lambda: Passages(data, options.count))

    def fit(self, data: Dataset, rng: Stream) -> None:
        self.inner.fit(data.base, rng)

    def write(
        self, draw: Callable[..., Samples], count: int, rng: Stream, temperature: float, prompt: str
    ) -> Samples:
        more = self.tokenizer.sentences - 1
        parts = [draw(count, rng.fork(0), temperature=temperature, prompt=prompt)]
        parts.append(draw(count * more, rng.fork(1), temperature=temperature))
        order = np.hstack(
            [np.arange(count)[:, None], count + np.arange(count * more).reshape(count, more)]
        )
        texts = [with_space(text) for part in parts for text in part.texts]
        rows = [row for part in parts for row in part.tokens(self.inner.tokenizer).each_row()]
        contexts = [part.context for part in parts if part.context is not None]
        tokens = Tokens.of(
            self.tokenizer,
            (self.tokenizer.chained(rows[i] for i in each) for each in order.tolist()),
        )
        return Samples(
            [join_sentences(texts[i] for i in each) for each in order.tolist()],
            **parts[0].details(),
            tokens=replace(tokens, given=parts[0].tokens(self.inner.tokenizer).given.cpu()),
            context=torch.cat(contexts)[torch.from_numpy(order)] if contexts else None,
        )

    def complete(
        self, samples: Samples, rows: Rows, keep: Rows, rng: Stream, *, temperature: float = 1.0
    ) -> Samples:
        tokenizer, count = self.tokenizer, self.tokenizer.sentences
        sources, ids = self._sentences(samples), samples.tokens(tokenizer).rows()
        kept = [tokenizer.parted(ids[row][:n]) for row, n in zip(rows, keep, strict=True)]
        # The sentence that a prefix ends in is continued, and those after it are written anew.
        wanted = [
            (row * count + place, len(parts[-1]) if place < len(parts) else 0)
            for row, parts in zip(rows, kept, strict=True)
            for place in range(len(parts) - 1, count)
        ]
        places, lengths = np.array(wanted, dtype=np.int64).reshape(-1, 2).T
        written = self.inner.complete(sources, places, lengths, rng, temperature=temperature)
        new = written.tokens(tokenizer.inner).each_row()
        joined = (
            tokenizer.chained([*parts[:-1], *(next(new) for _ in range(len(parts) - 1, count))])
            for parts in kept
        )
        given = torch.as_tensor(np.asarray(keep, dtype=np.int64))
        context = None if samples.context is None else samples.take(rows).context
        return Samples(
            tokens=replace(Tokens.of(tokenizer, joined), given=given),
            context=context,
            **samples.details(rows),
        )

    def log_probs(self, samples: Samples) -> Tensor:
        tokens, inner = samples.tokens(self.tokenizer).to(self.device), self.inner.tokenizer
        sentences = self._sentences(samples)
        lengths = sentences.tokens(inner).lengths.to(self.device)
        found = self.inner.log_probs(sentences)
        found = torch.nn.functional.pad(found, (0, inner.max_length + 1 - found.shape[1]))
        # Each sentence gives its tokens and one more place: its end, which is certain if it is cut.
        ends = ((tokens.ids == self.tokenizer.end) & _before(tokens.lengths, tokens.ids)).sum(1)
        present = torch.arange(self.tokenizer.sentences, device=self.device) <= ends[:, None]
        values = found[_before(lengths + 1, found) & present.flatten()[:, None]]
        spread = found.new_zeros(tokens.ids.shape)
        return spread.masked_scatter(_before(tokens.steps, spread), values) * tokens.predicted

    def log_likelihood(self, samples: Samples, *, temperature: float = 1.0) -> Tensor:
        count, end = self.tokenizer.sentences, self.tokenizer.end
        each: Tensor = self.inner.log_likelihood(self._sentences(samples), temperature=temperature)
        ends = [row.count(end) for row in samples.tokens(self.tokenizer).each_row()]
        present = torch.arange(count) <= torch.tensor(ends)[:, None]
        return (each.cpu().view(-1, count) * present).sum(1)

    def loss(self, samples: Samples, *, training: bool) -> Tensor:
        loss: Tensor = self.inner.loss(_one_by_one(samples, self.tokenizer), training=training)
        return loss

    def count(self, samples: Samples) -> None:
        self.inner.count(_one_by_one(samples, self.tokenizer))

    def _sentences(self, samples: Samples) -> Samples:
        """Exactly `sentences` rows for each text, as sampling would have ended them."""
        tokenizer, inner = self.tokenizer, self.tokenizer.inner
        rows = []
        for ids in samples.tokens(tokenizer).each_row():
            parts = tokenizer.parted(ids)
            rows += parts + [[]] * (tokenizer.sentences - len(parts))
        tokens = Tokens.of(inner, rows)
        tokens = replace(tokens, ended=tokens.lengths < inner.max_length).take(range(len(rows)))
        context = None if samples.context is None else samples.context.flatten(0, 1)
        owners = np.arange(len(samples)).repeat(tokenizer.sentences)
        return Samples(tokens=tokens, context=context, **samples.details(owners))


def _before(limits: Tensor, like: Tensor) -> Tensor:
    return torch.arange(like.shape[1], device=like.device) < limits[:, None]
