"""The Markov chain."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import markovify
import torch
from markovify.chain import BEGIN, END
from pydantic import Field, PositiveInt
from torch import Tensor, nn

import sparring
from sparring_plugins.text import backoff


class Markov(sparring.StepwiseGenerator):
    """A Markov chain, counted by markovify, that backs off to shorter contexts.

    Its counts become logits, so it can also learn from rewards. A temperature applies to each
    context's own choice, backing off included.
    """

    class Options(sparring.Options):
        order: PositiveInt = 2
        """How many tokens the next one depends on."""
        discount: Annotated[float, Field(gt=0, lt=1)] = 0.1
        """What each count gives up to shorter contexts. Less reads better and copies more;
        about 0.75 gives the best perplexity."""

    options: Options
    levels: list[backoff.Level]
    _sampler: tuple[Any, backoff.BackoffSampler] | None

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.count(data.encoded("train"))

    def count(self, samples: sparring.Samples) -> None:
        tokenizer, tokens = self.tokenizer, samples.tokens(self.tokenizer)
        # markovify ends every run. Our runs hold their end token, if the text was not cut.
        runs = [row[:n] for row, n in zip(tokens.ids.tolist(), tokens.steps.tolist(), strict=True)]
        table = torch.tensor(
            [
                (*(tokenizer.start if each == BEGIN else each for each in state), token, count)
                for state, following in markovify.Chain(runs, self.options.order).model.items()
                for token, count in following.items()
                if token != END and token < tokenizer.outputs
            ]
        )
        self._adopt(
            backoff.estimate(
                table[:, :-1],
                table[:, -1],
                tokenizer.outputs,
                tokenizer.size + 1,
                self.options.discount,
            )
        )

    def parameters(self) -> Iterator[nn.Parameter]:
        return (level.logits for level in self.levels if isinstance(level.logits, nn.Parameter))

    def reward_learning_rate(self) -> float:
        return 0.05

    def loss(self, samples: sparring.Samples, *, training: bool) -> Tensor:
        count = samples.tokens(self.tokenizer).predicted.sum().clamp(min=1)
        return -self.log_probs(samples).sum() / int(count)

    def log_probs(self, samples: sparring.Samples, temperature: float = 1.0) -> Tensor:
        tokens, order = samples.tokens(self.tokenizer).to(self.device), self.options.order
        wanted = tokens.predicted
        padded = nn.functional.pad(tokens.previous, (order - 1, 0), value=self.tokenizer.start)
        history = padded.unfold(1, order, 1)[wanted]
        found = backoff.score(self.levels, history, tokens.ids[wanted], temperature)
        return found.new_zeros(wanted.shape).masked_scatter(wanted, found)

    @torch.no_grad()
    def log_likelihood(self, samples: sparring.Samples, *, temperature: float = 1.0) -> Tensor:
        return self.log_probs(samples, temperature).double().sum(1).cpu()

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> sparring.Decoder:
        # Building a sampler reads every table, so it is kept until the logits change.
        logits = [level.logits.detach() for level in self.levels]
        if self._sampler is None or not _same(self._sampler[0], (temperature, logits)):
            made_from = (temperature, [each.clone() for each in logits])
            self._sampler = (made_from, backoff.BackoffSampler(self.levels, temperature))
        start = torch.full((rows, self.options.order), self.tokenizer.start, device=self.device)
        return _Decoder(self._sampler[1], start)

    def state_dict(self) -> dict[str, Any]:
        return {"levels": [vars(level) for level in self.levels]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._adopt([backoff.Level(**level) for level in state["levels"]])

    def _adopt(self, levels: list[backoff.Level]) -> None:
        self._sampler = None
        self.levels = [
            backoff.Level(
                level.base,
                level.contexts.to(self.device),
                level.entries.to(self.device),
                nn.Parameter(level.logits.detach().to(self.device, copy=True)),
            )
            for level in levels
        ]


def _same(first: tuple[float, list[Tensor]], second: tuple[float, list[Tensor]]) -> bool:
    return first[0] == second[0] and all(map(torch.equal, first[1], second[1]))


@dataclass
class _Decoder:
    sampler: backoff.BackoffSampler
    history: Tensor

    def feed(self, ids: Tensor) -> None:
        self.history = torch.cat([self.history[:, 1:], ids[:, None]], 1)

    def draw(self, generator: torch.Generator) -> Tensor:
        return self.sampler(self.history, generator)

    def select(self, rows: Tensor) -> None:
        self.history = self.history.index_select(0, rows)
