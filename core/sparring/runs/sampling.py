"""New texts from a finished run's generator."""

import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from sparring.data.samples import Samples
from sparring.data.tokens import Rows
from sparring.errors import UsageError
from sparring.interfaces.generator import Generator
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.scoring.guiding import fittest
from sparring.scoring.judge import StageJudge

TEXTS_AT_ONCE = 20_000
GREEDY = 1e-6
"""The temperature that stands for 0, at which the likeliest token is always taken."""


@dataclass(frozen=True)
class Sampling:
    """How texts are drawn."""

    generator: Generator
    judge: Callable[[], StageJudge]
    temperature: float
    guided: int

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise UsageError("The temperature must be a number, and not below 0.")
        if self.guided < 1:
            raise UsageError("`guided` is the number of candidates for each text: 1 or more.")

    def records(
        self, n: int, prompts: Samples | None, seed: int | None
    ) -> Iterator[dict[str, Any]]:
        """`n` texts for each prompt, or in all if there are none."""
        if n < 0:
            raise UsageError("The count must be a number, and not below 0.")
        first = Stream(secrets.randbits(64) if seed is None else seed, "sample")
        size, total = (
            max(TEXTS_AT_ONCE // self.guided, 1),
            n * (1 if prompts is None else len(prompts)),
        )
        for start in range(0, total, size):
            rng, count = first.fork(start) if start else first, min(total - start, size)
            if prompts is not None:
                asked = prompts.take(np.arange(start, start + count) // n)
            elif self._responds:
                asked = self.generator.draw_prompts(count, rng)
            else:
                asked = Samples([""] * count)
            write = partial(self._write, asked)
            if self.guided == 1:
                yield from write(range(count), rng).records()
            else:
                yield from fittest(self.judge(), write, count, self.guided, rng).records()

    @property
    def _responds(self) -> bool:
        return bool(self.generator.base.tokenizer.prompt_length)

    def _write(self, asked: Samples, rows: Rows, rng: Stream) -> Samples:
        generator, prompts, heat = self.generator, asked.take(rows), max(self.temperature, GREEDY)
        with seeded_globals(rng, generator.device):
            if self._responds:
                return generator.respond(prompts, rng, temperature=heat).whole_sentences()
            parts: list[Samples] = []
            for number, (prompt, same) in enumerate(groupby(prompts.prompts)):
                own, count = rng.fork("prompt", number) if number else rng, len(list(same))
                drawn = generator.sample(count, own, temperature=heat, prompt=prompt or "")
                parts.append(drawn.whole_sentences())
        if len(parts) == 1:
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
