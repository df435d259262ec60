"""What neural language models share: a softmax over features of the prefix."""

from abc import abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor, nn

import sparring
from sparring_plugins.layers.softmax import mean_cross_entropy, target_log_probs

TEXTS_AT_ONCE = 256


class NeuralLanguageModel(sparring.StepwiseGenerator):
    """A subclass builds `network`, and gives `features`, `output_layer` and `decoder`."""

    saved = ("network",)
    network: nn.Module

    @abstractmethod
    def features(self, previous: Tensor, wanted: Tensor, training: bool) -> Tensor:
        """[positions, width] what the output layer reads, where the mask `wanted` is set."""

    @abstractmethod
    def output_layer(self) -> tuple[Tensor, Tensor]:
        """The weight and bias that give logits for the tokenizer's `outputs`."""

    def parameters(self) -> Iterator[nn.Parameter]:
        return self.network.parameters()

    def reward_learning_rate(self) -> float:
        return 2e-4

    def loss(self, samples: sparring.Samples, *, training: bool) -> Tensor:
        tokens = samples.tokens(self.tokenizer).to(self.device)
        wanted = tokens.predicted
        features = self.features(tokens.previous, wanted, training)
        return mean_cross_entropy(features, *self.output_layer(), tokens.ids[wanted])

    def log_probs(self, samples: sparring.Samples, temperature: float = 1.0) -> Tensor:
        tokens = samples.tokens(self.tokenizer).to(self.device)
        wanted = tokens.predicted
        features = self.features(tokens.previous, wanted, training=False)
        found = target_log_probs(features, *self.output_layer(), tokens.ids[wanted], temperature)
        return found.new_zeros(wanted.shape).masked_scatter(wanted, found)

    @torch.no_grad()
    def log_likelihood(self, samples: sparring.Samples, *, temperature: float = 1.0) -> Tensor:
        totals = torch.zeros(len(samples), dtype=torch.float64)
        for rows in samples.by_length(TEXTS_AT_ONCE):
            totals[rows] = self.log_probs(samples.take(rows), temperature).double().sum(1).cpu()
        return totals
