"""New texts from a finished run's generator."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from sparring.data.corpus import essence
from sparring.data.fingerprints import Fingerprints, are_among
from sparring.data.samples import Samples
from sparring.data.tokens import Rows
from sparring.errors import UsageError
from sparring.interfaces.generator import Generator
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.scoring.guiding import fittest
from sparring.scoring.judge import StageJudge

TEXTS_AT_ONCE = 20_000
IN_VAIN = 2000
"""After so many draws in a row that were of no use, no more are to be had."""
GREEDY = 1e-6
"""The temperature that stands for 0, at which the likeliest token is always taken."""


@dataclass(frozen=True)
class Sampling:
    """How texts are drawn."""

    generator: Generator
    judge: Callable[[], StageJudge]
    temperature: float
    guided: int
    max_length: int | None
    known: Fingerprints | None
    """Texts to leave out."""
    unique: bool

    def records(
        self, n: int, prompts: Samples | None, seed: int | None
    ) -> Iterator[dict[str, Any]]:
        """`n` texts for each prompt, or in all if there are none."""
        first = Stream(secrets.randbits(64) if seed is None else seed, "sample")
        size = max(TEXTS_AT_ONCE // self.guided, 1)
        total, seen = n * (1 if prompts is None else len(prompts)), set[tuple[Any, bytes]]()
        for start in range(0, total, size):
            rng, count = first.fork(start) if start else first, min(total - start, size)
            if prompts is not None:
                asked = prompts.take(np.arange(start, start + count) // n)
            elif self._responds:
                asked = self.generator.draw_prompts(count, rng)
            else:
                asked = Samples([""] * count)
            found = self._accepted(asked, rng, seen, by_prompt=prompts is not None)
            yield from (found[row] for row in sorted(found))
            if len(found) < count:
                raise UsageError(
                    f"Only {start + len(found):,} of {total:,} texts could be found: the others "
                    "were repeats or training texts. Raise the temperature, or ask for fewer."
                )

    def _accepted(
        self, asked: Samples, rng: Stream, seen: set[tuple[Any, bytes]], by_prompt: bool
    ) -> dict[int, dict[str, Any]]:
        """A text for each row, drawn again until it is new and unique if those are wanted."""
        if self.known is None and not self.unique:
            return dict(enumerate(self._batch(asked, rng).records()))
        found: dict[int, dict[str, Any]] = {}
        attempt = in_vain = 0
        patience = (
            IN_VAIN if self.guided == 1 and not self.generator.base.is_paid else IN_VAIN // 20
        )
        while (rows := [r for r in range(len(asked)) if r not in found]) and in_vain < patience:
            rows = sorted(rows * max(min(2**attempt, patience // 4) // len(rows), 1))
            batch, attempt = self._batch(asked.take(rows), rng.fork("again", attempt)), attempt + 1
            old = np.zeros(len(rows), dtype=bool)
            if self.known is not None:
                old = are_among(self.known, batch.texts, self.generator.base.tokenizer)
            for row, record, is_old in zip(rows, batch.records(), old, strict=True):
                key, in_vain = (
                    (by_prompt and record.get("prompt"), essence(record["text"])),
                    in_vain + 1,
                )
                if not (is_old or row in found or key in seen):
                    found[row], in_vain = record, 0
                    seen.update([key] if self.unique else [])
        return found

    def _batch(self, asked: Samples, rng: Stream) -> Samples:
        def write(rows: Rows, rng: Stream) -> Samples:
            return self._cut(self._write(asked.take(rows), rng))

        if self.guided == 1:
            return write(range(len(asked)), rng)
        return fittest(self.judge(), write, len(asked), self.guided, rng)

    def _cut(self, texts: Samples) -> Samples:
        """A text that is too long ends at its last whole sentence, if it has one."""
        if self.max_length is None:
            return texts
        tokenizer, cut = self.generator.tokenizer, []
        for text in texts.texts:
            if len(tokens := tokenizer.split(text)) > self.max_length:
                text = tokenizer.join(tokens[: self.max_length])
                text = "".join(tokenizer.genome(text + " A")[:-1]).strip() or text
            cut.append(text)
        return Samples(cut, **texts.details())

    @property
    def _responds(self) -> bool:
        return bool(self.generator.base.tokenizer.prompt_length)

    def _write(self, prompts: Samples, rng: Stream) -> Samples:
        generator, heat = self.generator, max(self.temperature, GREEDY)
        with seeded_globals(rng, generator.device):
            if self._responds:
                return generator.respond(prompts, rng, temperature=heat).whole_sentences()
            parts: list[Samples] = []
            for number, (prompt, same) in enumerate(groupby(prompts.prompts)):
                own, count = rng.fork("prompt", number) if number else rng, len(list(same))
                drawn = generator.sample(count, own, temperature=heat, prompt=prompt or "")
                parts.append(drawn.whole_sentences())
        if len(parts) == 1 and prompts.prompts[0] is None:
            return parts[0]
        return Samples([text for each in parts for text in each.texts], **prompts.details())


def as_prompts(prompt: str, prompts: Sequence[str] | Samples | None) -> Samples | None:
    if prompt and prompts is not None:
        raise UsageError("Give one prompt or several, not both.")
    if prompts is None and not prompt:
        return None
    if isinstance(prompts, Samples):
        return prompts.blank()
    listed = (
        [prompt] if prompts is None else [prompts] if isinstance(prompts, str) else list(prompts)
    )
    return Samples([""] * len(listed), prompts=listed)
