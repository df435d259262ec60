"""The generator that knows nothing."""

from dataclasses import dataclass

import torch
from torch import Tensor

import sparring


class Uniform(sparring.StepwiseGenerator):
    """Tokens drawn with equal chance, in texts as long as real ones: a search's barest start."""

    saved = ("endings",)
    reads_prompts = True  # every response is as likely to one prompt as to another

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.count(data.encoded("train"))

    def count(self, samples: sparring.Samples) -> None:
        lengths = samples.tokens(self.tokenizer).lengths
        counts = lengths.bincount(minlength=self.tokenizer.max_length + 1)
        reaching = counts.flip(0).cumsum(0).flip(0)
        self.endings = (counts / reaching.clamp(min=1)).where(reaching > 0, 1.0)
        """For each length, the chance that a text which has reached it ends there."""

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> sparring.Decoder:
        return _Decoder(self.tokenizer, self.endings.to(self.device), rows)


@dataclass
class _Decoder:
    tokenizer: sparring.Tokenizer
    endings: Tensor
    rows: int
    length: int = -1

    def feed(self, ids: Tensor) -> None:
        self.length += 1

    def draw(self, generator: torch.Generator) -> Tensor:
        end, device = self.tokenizer.end, self.endings.device
        words = self.tokenizer.outputs - (end is not None)
        ids = torch.randint(words, (self.rows,), generator=generator, device=device)
        if end is None:
            return ids
        ends = torch.rand(self.rows, generator=generator, device=device) < self.endings[self.length]
        return (ids + (ids >= end)).masked_fill(ends, end)

    def chances(self) -> Tensor:
        end, outputs = self.tokenizer.end, self.tokenizer.outputs
        # Equal words are told apart at random, or the likeliest would always be the same few.
        found = 1 + 1e-3 * torch.rand(self.rows, outputs, device=self.endings.device)
        if end is not None:
            found *= (1 - self.endings[self.length]) / (outputs - 1)
            found[:, end] = self.endings[self.length]
        return found / found.sum(1, keepdim=True)

    def select(self, rows: Tensor) -> None:
        self.rows = len(rows)
