"""The FNet variational autoencoder."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn

import sparring
from sparring.kit import NeuralGenerator, initialise, mean_cross_entropy, picked
from sparring_plugins.generators.fnet import StackDecoder
from sparring_plugins.nn.blocks import CausalOptions, CausalStack
from sparring_plugins.nn.encoder import TextEncoder, framed
from sparring_plugins.nn.fourier import Axes


class VaeOptions(CausalOptions):
    latent: PositiveInt = 16
    """The size of the bottleneck: all that the decoder is told of a text."""
    axes: Axes = "sequence"
    """The encoder transforms along the `sequence`, or along `both` it and the width."""
    warm_up: NonNegativeInt = 500
    """The KL term's weight rises from 0 to 1 over so many updates."""
    free_nats: NonNegativeFloat = 0.5
    """Each latent unit may carry so much at no cost in training, which keeps it in use."""
    word_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The share of the decoder's input tokens that are hidden in training."""


class Network(nn.Module):
    def __init__(self, options: VaeOptions, tokenizer: sparring.Tokenizer) -> None:
        super().__init__()
        self.encoder = TextEncoder(tokenizer, options, layers=1)
        self.posterior = nn.Linear(2 * options.embedding, 2 * options.latent)
        self.shift = nn.Linear(options.latent, options.embedding)
        self.stack = CausalStack(options, tokenizer)
        self.encoder.embeddings.tokens = self.stack.embeddings.tokens


class FNetVae(NeuralGenerator):
    """A variational autoencoder: an FNet encoder, a Gaussian latent and a causal FNet decoder."""

    Options = VaeOptions
    network: Network
    saved = ("network", "updates")
    rows_at_once = 2048

    def setup(self) -> None:
        self.network = Network(self.options, self.tokenizer).to(self.device)
        self.updates = 0

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        table = self.network.stack.embeddings.tokens
        initialise(table, self.options.vectors, self.tokenizer, rescale=True)
        self.start_from_frequencies(data)

    def draw_context(self, count: int, rng: sparring.Stream) -> Tensor:
        source = rng.torch(self.device)
        return torch.randn(count, self.options.latent, generator=source, device=self.device)

    def posterior(self, samples: sparring.Samples) -> tuple[Tensor, Tensor, Tensor]:
        """[texts, latent] the mean, a draw, and each unit's KL divergence from the prior."""
        mean, log_variance = self._encode(samples.tokens(self.tokenizer).to(self.device))
        drawn = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        return mean, drawn, (mean**2 + log_variance.exp() - 1 - log_variance) / 2

    def loss(self, samples: sparring.Samples, *, training: bool) -> Tensor:
        """The negative bound per token. In training, with warm-up and free nats."""
        options, tokens = self.options, samples.tokens(self.tokenizer).to(self.device)
        _, drawn, divergence = self.posterior(samples)
        targets, by_unit = tokens.ids[tokens.predicted], divergence.mean(0)
        if training:
            self.updates += 1
            weight = min(self.updates / max(options.warm_up, 1), 1)
            by_unit = weight * by_unit.clamp(min=options.free_nats)
        rebuilding = mean_cross_entropy(
            self.features(tokens, drawn, training), *self.output_layer(), targets
        )
        return rebuilding + by_unit.sum() * len(tokens) / max(len(targets), 1)

    def features(self, tokens: sparring.Tokens, context: Tensor | None, training: bool) -> Tensor:
        latent, previous = self._encode(tokens)[0] if context is None else context, tokens.previous
        if training:
            hidden = torch.rand(previous.shape, device=self.device) < self.options.word_dropout
            previous = previous.masked_fill(hidden, self.tokenizer.start)
        return picked(
            self.network.stack(previous, self.network.shift(latent), training), tokens.predicted
        )

    def output_layer(self) -> tuple[Tensor, Tensor]:
        return self.network.stack.output_layer()

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> sparring.Decoder:
        return StackDecoder(self.network.stack, self.network.shift(context), temperature)

    @torch.no_grad()
    def interpolate(
        self, first: str, second: str, steps: int = 5, temperature: float = 1e-6
    ) -> list[str]:
        """Texts decoded along the line between two texts' latents, both ends included."""
        ends = sparring.Samples([first, second]).tokens(self.tokenizer).to(self.device)
        start, end = self._encode(ends)[0]
        line = torch.lerp(start, end, torch.linspace(0, 1, steps, device=self.device)[:, None])
        zeros = np.zeros(steps, np.int64)
        blanks = sparring.Samples(tokens=ends.take(zeros), context=line)
        return self.complete(
            blanks, range(steps), zeros, sparring.Stream("line"), temperature=temperature
        ).texts

    def _encode(self, tokens: sparring.Tokens) -> tuple[Tensor, Tensor]:
        encoder = self.network.encoder
        embedded = encoder.embeddings(framed(tokens)) * self.network.stack.scale
        mean, log_variance = self.network.posterior(
            encoder.blocks.pooled(embedded, tokens.lengths + 1)
        ).chunk(2, 1)
        return mean, log_variance.clamp(-12, 4)
