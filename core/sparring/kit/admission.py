"""Which texts a search may score: those of the right length that are not copies."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt

from sparring.data.dataset import Dataset
from sparring.data.samples import Samples
from sparring.data.sentences import join_sentences
from sparring.errors import UsageError
from sparring.interfaces.operator import Genome
from sparring.interfaces.options import Options
from sparring.interfaces.strategy import Stage
from sparring.interfaces.streams import Stream
from sparring.interfaces.tokenizer import Tokenizer
from sparring.kit.ancestry import Details, details_of
from sparring.kit.originals import real_texts

Length = PositiveInt | Annotated[str, Field(pattern=r"^(100|\d{1,2})%$")]
TRIES_TO_FILL = 8
"""How many spare sentences in a row may be too long before a short text is given up."""


class AdmissionOptions(Options):
    """The limits on a search's texts."""

    min_length: Length | None = None
    """A text with fewer tokens gets more sentences. `25%` is that percentile of real lengths."""
    max_length: Length | None = None
    """A text with more tokens loses sentences, or is discarded if it has only one. `75%` is that
    percentile of real lengths. By default, the most that the generator writes."""
    copies: bool = True
    """Whether a copy or near copy of a real text may take part."""
    source: Literal["generator", "real"] = "generator"
    """Where new texts come from: the `generator`, or `real` sentences put together at random."""


def real_genomes(data: Dataset) -> list[Genome]:
    """The training texts, as their sentences."""
    return data.derived(
        "genomes", lambda: [data.tokenizer.genome(each.text) for each in data.corpus.train]
    )


class Admission:
    """Makes new texts, and brings any text within a search's limits."""

    def __init__(
        self, options: AdmissionOptions, stage: Stage, prompt: Samples | None = None
    ) -> None:
        self._prompt = prompt
        self.options, self.data, self.generator = options, stage.data, stage.generator
        split = stage.data.tokenizer.split
        self._size = lru_cache(maxsize=2**17)(lambda sentence: len(split(sentence.strip())))
        self.least = self._limit(options.min_length) or 1
        self.most = self._limit(options.max_length) or max(
            self.data.tokenizer.max_length, self.least
        )
        if self.least > self.most:
            raise UsageError(f"min_length, {self.least}, is above max_length, {self.most}.")

    def make_room_for(self, genomes: Sequence[Genome]) -> None:
        """Unless `max_length` is set, allow texts as long as these."""
        if self.options.max_length is None:
            self.most = max(self.most, *(sum(map(self._size, each)) for each in genomes))

    def new(self, wanted: int, rng: Stream) -> list[tuple[Genome, Details]]:
        """So many admissible texts with what they carry, or fewer if they are rare."""
        found: list[tuple[Genome, Details]] = []
        for attempt in (rng.fork(number) for number in range(TRIES_TO_FILL)):
            if len(found) < wanted:
                drawn, details = self._draw(wanted - len(found), attempt)
                admitted = self.admit(drawn, attempt.fork("admit"))
                found += [(g, each) for g, each in zip(admitted, details, strict=True) if g]
        return found

    def admit(self, genomes: Sequence[Genome], rng: Stream) -> list[Genome | None]:
        """Each text trimmed or filled to the limits, or None if it cannot be admitted."""
        spares = self._spares(rng)
        fitted = [self._fit(genome, spares) for genome in genomes]
        if self.options.copies:
            return fitted
        copied = real_texts(self.data).has_near_copy
        return [g if g and not copied(join_sentences(g)) else None for g in fitted]

    def details(self, texts: Samples) -> list[Details]:
        """What these texts carry here: the search's prompt and its row, if it has one."""
        return details_of(self._prompt) * len(texts) if self._prompt else details_of(texts)

    def _fit(self, genome: Genome, spares: Iterator[str]) -> Genome | None:
        sizes = list(map(self._size, genome))
        if self.least <= sum(sizes) <= self.most:
            return genome
        kept, total, misses = [], 0, 0
        for sentence, size in zip(genome, sizes, strict=True):
            if size and total + size <= self.most:
                kept.append(sentence)
                total += size
        while kept and total < self.least and misses < TRIES_TO_FILL:
            size = self._size(sentence := next(spares))
            misses += 1
            if size and total + size <= self.most:
                kept.append(sentence)
                total, misses = total + size, 0
        return tuple(kept) if total >= self.least else None

    def _draw(self, wanted: int, rng: Stream) -> tuple[list[Genome], list[Details]]:
        if self.options.source == "generator":
            samples = self.generator.sample(wanted, rng)
            return list(
                map(self.data.tokenizer.genome, samples.whole_sentences().texts)
            ), self.details(samples)
        real, choose = real_genomes(self.data), rng.python.choice
        drawn = [tuple(choose(choose(real)) for _ in choose(real)) for _ in range(wanted)]
        return [
            each if len(each) > 1 else self._halves(each[0], choose(choose(real))) for each in drawn
        ], self.details(Samples([""] * wanted))

    def _halves(self, first: str, second: str) -> Genome:
        """A lone real sentence would be a copy, so two give half each."""
        tokenizer: Tokenizer = self.data.tokenizer
        head, tail = tokenizer.split(first.strip()), tokenizer.split(second.strip())
        return tokenizer.genome(tokenizer.join(head[: len(head) // 2] + tail[len(tail) // 2 :]))

    def _spares(self, rng: Stream) -> Iterator[str]:
        for batch in count():
            if self.options.source == "real":
                yield rng.python.choice(rng.python.choice(real_genomes(self.data)))
            else:
                texts = self.generator.base.sample(64, rng.fork("spares", batch)).texts
                yield from (self.data.tokenizer.genome(text)[0] for text in texts)

    def _limit(self, length: int | str | None) -> int | None:
        if not isinstance(length, str):
            return length
        lengths = [sum(map(self._size, genome)) for genome in real_genomes(self.data)]
        return round(float(np.percentile(lengths, int(length[:-1]))))
