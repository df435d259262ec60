"""`generator.sentences`: any generator learns sentences, and writes texts of several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sparring.dataset import Dataset
from sparring.examples import Example
from sparring.interfaces.generator import Generator
from sparring.interfaces.tokenizer import Tokenizer
from sparring.samples import Rows, Samples, Tokens
from sparring.sentences import join_sentences, split_sentences, with_space
from sparring.streams import Stream


def sentences_of(text: str) -> list[str]:
    return [sentence.strip() for sentence in split_sentences(text)]


class EssayTokenizer(Tokenizer):
    """Up to `sentences` sentences of another tokenizer, with its end token between them."""

    end: int

    def __init__(self, inner: Tokenizer, sentences: int) -> None:
        super().__init__()
        assert inner.end is not None
        self.inner, self.sentences = inner, sentences
        self.size, self.outputs = inner.size, inner.outputs
        self.start, self.end = inner.start, inner.end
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
        inner, leading = self.inner, sentences_of(text)[: self.sentences]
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


class EssayDataset(Dataset):
    """Whole texts to compare with, and their sentences to learn from."""

    tokenizer: EssayTokenizer

    @cached_property
    def lessons(self) -> Dataset:
        corpus = self.corpus.rewritten(
            lambda each: (each._replace(text=text) for text in sentences_of(each.text))
        )
        return Dataset(self.source, corpus, self.tokenizer.inner, origin=self)

    def as_lessons(self, samples: Samples) -> Samples:
        return Samples([each for text in samples.texts for each in sentences_of(text)])

    def _passages(self, split: str) -> Iterator[Example]:
        """Every run of so many sentences. Openings alone would differ from the lessons in style."""
        count, inner = self.tokenizer.sentences, self.tokenizer.inner
        for example in self.corpus[split]:
            sentences = [
                each
                for each in split_sentences(example.text)
                if inner.too_long != "drop" or len(inner.encode(each.strip())) <= inner.max_length
            ]
            for start in range(0, max(len(sentences) - count + 1, bool(sentences)), count):
                yield example._replace(text=join_sentences(sentences[start : start + count]))


class Essayist(Generator):
    """Writes each sentence of a text independently, with the generator that it wraps."""

    tokenizer: EssayTokenizer

    def __init__(self, inner: Any, tokenizer: EssayTokenizer) -> None:
        super().__init__(inner.options, tokenizer, inner.device)
        self.inner = inner

    @property
    def base(self) -> Any:
        return self.inner

    def fit(self, data: Dataset, rng: Stream) -> None:
        self.inner.fit(data.lessons, rng)

    def sample(
        self, count: int, rng: Stream, *, temperature: float = 1.0, prompt: str = ""
    ) -> Samples:
        more = self.tokenizer.sentences - 1
        parts = [self.inner.sample(count, rng.fork(0), temperature=temperature, prompt=prompt)]
        parts.append(self.inner.sample(count * more, rng.fork(1), temperature=temperature))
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
        essays = (
            tokenizer.chained([*parts[:-1], *(next(new) for _ in range(len(parts) - 1, count))])
            for parts in kept
        )
        given = torch.as_tensor(np.asarray(keep, dtype=np.int64))
        context = None if samples.context is None else samples.take(rows).context
        return Samples(tokens=replace(Tokens.of(tokenizer, essays), given=given), context=context)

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

    def parameters(self) -> Iterator[torch.nn.Parameter]:
        yield from self.inner.parameters()

    def reward_learning_rate(self) -> float:
        return float(self.inner.reward_learning_rate())

    def state_dict(self) -> dict[str, Any]:
        return dict(self.inner.state_dict())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.inner.load_state_dict(state)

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
        return Samples(tokens=tokens, context=context)


def _before(limits: Tensor, like: Tensor) -> Tensor:
    return torch.arange(like.shape[1], device=like.device) < limits[:, None]
