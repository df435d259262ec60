"""The Markov chain."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import markovify
import torch
from markovify.chain import BEGIN, END
from pydantic import Field, PositiveInt
from torch import Tensor, nn

import sparring
from sparring.kit import loose_name
from sparring_plugins.text import backoff

FEWEST_IN_A_CLASS = 10


class Markov(sparring.StepwiseGenerator):
    """A Markov chain, counted by markovify, that backs off to shorter contexts.

    Its counts become logits, so it can also learn from rewards. A temperature applies to each
    context's own choice, backing off included. A prompt that ten or more texts share is a class
    with a chain of its own. Any other prompt gets the chain of all the texts.
    """

    class Options(sparring.Options):
        order: PositiveInt = 2
        """How many tokens the next one depends on."""
        discount: Annotated[float, Field(gt=0, lt=1)] = 0.1
        """What each count gives up to shorter contexts. Less reads better and copies more;
        about 0.75 gives the best perplexity."""

    options: Options
    reads_prompts = True
    classes: dict[str, int]
    levels: list[backoff.Level]
    _sampler: tuple[Any, backoff.BackoffSampler] | None

    @property
    def longest(self) -> float:
        return math.inf

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.count(data.encoded("train"))

    def count(self, samples: sparring.Samples) -> None:
        tokenizer, tokens = self.tokenizer, samples.tokens(self.tokenizer)
        # markovify ends every run. Our runs hold their end token, if the text was not cut.
        runs = [row[:n] for row, n in zip(tokens.ids.tolist(), tokens.steps.tolist(), strict=True)]
        by_prompt: dict[str, list[list[int]]] = {}
        for prompt, run in zip(samples.prompts, runs, strict=True):
            if prompt:
                by_prompt.setdefault(loose_name(prompt), []).append(run)
        large = {name: each for name, each in by_prompt.items() if len(each) >= FEWEST_IN_A_CLASS}
        self.classes = {name: number for number, name in enumerate(large, start=1)}
        tables = [self._ngrams(each) for each in (runs, *large.values())]
        if self.classes:  # the class stands where the latest token would, so it is given up last
            tables = [
                torch.cat([each[:, :-2], torch.full_like(each[:, :1], number), each[:, -2:]], 1)
                for number, each in enumerate(tables)
            ]
        table, base = torch.cat(tables), max(tokenizer.size, len(tables)) + 1
        self._adopt(
            backoff.estimate(
                table[:, :-1], table[:, -1], tokenizer.outputs, base, self.options.discount
            )
        )

    def _ngrams(self, runs: list[list[int]]) -> Tensor:
        """[n-grams, order + 2] a context, the token after it, and their count."""
        tokenizer = self.tokenizer
        return torch.tensor(
            [
                (*(tokenizer.start if each == BEGIN else each for each in state), token, count)
                for state, following in markovify.Chain(runs, self.options.order).model.items()
                for token, count in following.items()
                if token != END and token < tokenizer.outputs
            ],
            dtype=torch.int64,
        ).view(-1, self.options.order + 2)

    def _classes(self, prompts: Sequence[str | None]) -> Tensor:
        """[texts, 1] each one's class, or 0 for that of all texts. With no classes, no column."""
        if not self.classes:
            return torch.zeros(len(prompts), 0, dtype=torch.int64, device=self.device)
        numbers = [[self.classes.get(loose_name(each or ""), 0)] for each in prompts]
        return torch.tensor(numbers, device=self.device)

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
        classes = self._classes(samples.prompts).repeat_interleave(wanted.sum(1), 0)
        history = torch.cat([padded.unfold(1, order, 1)[wanted], classes], 1)
        found = backoff.score(self.levels, history, tokens.ids[wanted], temperature)
        return found.new_zeros(wanted.shape).masked_scatter(wanted, found)

    @torch.no_grad()
    def log_likelihood(self, samples: sparring.Samples, *, temperature: float = 1.0) -> Tensor:
        return self.log_probs(samples, temperature).double().sum(1).cpu()

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> sparring.Decoder:
        return self.responder(sparring.Samples([""] * rows), context, temperature)

    def responder(
        self, prompts: sparring.Samples, context: Tensor | None, temperature: float
    ) -> sparring.Decoder:
        # Building a sampler reads every table, so it is kept until the logits change.
        logits = [level.logits.detach() for level in self.levels]
        if self._sampler is None or not _same(self._sampler[0], (temperature, logits)):
            made_from = (temperature, [each.clone() for each in logits])
            self._sampler = (made_from, backoff.BackoffSampler(self.levels, temperature))
        shape = (len(prompts), self.options.order)
        start = torch.full(shape, self.tokenizer.start, device=self.device)
        return _Decoder(
            self._sampler[1], torch.cat([start, self._classes(prompts.prompts)], 1), shape[1]
        )

    def state_dict(self) -> dict[str, Any]:
        return {"levels": [vars(level) for level in self.levels], "classes": self.classes}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.classes = state.get("classes", {})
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
    """[rows, order] the latest tokens, and then any class."""
    order: int

    def feed(self, ids: Tensor) -> None:
        history, order = self.history, self.order
        self.history = torch.cat([history[:, 1:order], ids[:, None], history[:, order:]], 1)

    def draw(self, generator: torch.Generator) -> Tensor:
        return self.sampler(self.history, generator)

    def chances(self) -> Tensor:
        return self.sampler.chances(self.history)

    def select(self, rows: Tensor) -> None:
        self.history = self.history.index_select(0, rows)
