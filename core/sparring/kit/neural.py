"""What neural generators share: a softmax over features of the prefix."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

import torch
from torch import Tensor, nn

from sparring.data.dataset import Dataset
from sparring.data.samples import Samples
from sparring.data.tokens import Tokens
from sparring.kit.products import linear
from sparring.kit.softmax import mean_cross_entropy, target_log_probs
from sparring.kit.stepwise import Decoder, StepwiseGenerator

TEXTS_AT_ONCE = 128


def picked(states: Tensor, wanted: Tensor) -> Tensor:
    """`states[wanted]`, with a quicker backward pass."""
    return states.flatten(0, 1).index_select(0, wanted.flatten().nonzero()[:, 0])


class NeuralGenerator(StepwiseGenerator):
    """A subclass builds `network`, and gives `features`, `output_layer` and `decoder`.

    It `reads_prompts` by saying so, if its network can take `prompt_length` + 1 more tokens.
    """

    saved: ClassVar[tuple[str, ...]] = ("network",)
    network: nn.Module

    @abstractmethod
    def features(self, tokens: Tokens, context: Tensor | None, training: bool) -> Tensor:
        """[positions, width] what the output layer reads, for each of `tokens.predicted`."""

    @abstractmethod
    def output_layer(self) -> tuple[Tensor, Tensor]:
        """The weight and bias that give logits for the tokenizer's `outputs`."""

    def parameters(self) -> Iterator[nn.Parameter]:
        return self.network.parameters()

    def reward_learning_rate(self) -> float:
        return 2e-4

    def loss(self, samples: Samples, *, training: bool) -> Tensor:
        tokens = samples.tokens(self.tokenizer).to(self.device)
        features = self._features(samples, tokens, training)
        return mean_cross_entropy(features, *self.output_layer(), tokens.ids[tokens.predicted])

    def log_probs(self, samples: Samples, temperature: float = 1.0) -> Tensor:
        tokens = samples.tokens(self.tokenizer).to(self.device)
        wanted = tokens.predicted
        features = self._features(samples, tokens, training=False)
        found = target_log_probs(features, *self.output_layer(), tokens.ids[wanted], temperature)
        return found.new_zeros(wanted.shape).masked_scatter(wanted, found)

    def next_tokens(self, samples: Samples) -> Tensor:
        tokens = samples.tokens(self.tokenizer).to(self.device)
        features = self._features(samples, tokens, training=False)
        return linear(features, *self.output_layer()).log_softmax(1)

    def responder(self, prompts: Samples, context: Tensor | None, temperature: float) -> Decoder:
        decoder = self.decoder(len(prompts), context, temperature)
        read = self._beginnings(prompts).roll(1, 1)  # `complete` feeds the last start token
        for ids in read.to(self.device).T:
            decoder.feed(ids)
        return decoder

    def _features(self, samples: Samples, tokens: Tokens, training: bool) -> Tensor:
        if self.tokenizer.prompt_length:
            tokens = tokens.after(self._beginnings(samples))
        return self.features(tokens, samples.context, training)

    def _beginnings(self, samples: Samples) -> Tensor:
        """[texts, prompt_length + 1] each prompt, padded before and followed by the start token.

        With one width for all, no probability depends on the rest of the batch.
        """
        width, start = self.tokenizer.prompt_length, self.tokenizer.start
        rows = [row[-width:] for row in self.tokenizer.encode_prompts(samples)]
        return torch.tensor([[start] * (width - len(row)) + row + [start] for row in rows])

    @torch.no_grad()
    def start_from_frequencies(self, data: Dataset) -> None:
        """Set the output bias from the tokens' counts, which saves the first epoch or so."""
        tokens, bias = data.encoded("train").tokens(self.tokenizer), self.output_layer()[1]
        counts = tokens.ids[tokens.predicted].bincount(minlength=self.tokenizer.outputs) + 1
        bias.copy_((counts / counts.sum()).log())


class ExactLikelihood:
    """For a generator whose `log_probs` depend on nothing but the text."""

    log_probs: Callable[..., Tensor]

    @torch.no_grad()
    def log_likelihood(self, samples: Samples, *, temperature: float = 1.0) -> Tensor:
        totals = torch.zeros(len(samples), dtype=torch.float64)
        for rows in samples.by_length(TEXTS_AT_ONCE):
            totals[rows] = self.log_probs(samples.take(rows), temperature).double().sum(1).cpu()
        return totals
