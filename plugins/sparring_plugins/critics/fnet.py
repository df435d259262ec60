"""The FNet discriminator."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from sparring.kit import Encoder, NeuralDiscriminator, NeuralOptions
from sparring_plugins.nn.encoder import FourierBlocks
from sparring_plugins.nn.fourier import Axes


class FNetOptions(NeuralOptions):
    embedding: PositiveInt = 64
    """The width of the network."""
    feed_forward: PositiveInt = 128
    """The width inside each feed-forward layer."""
    layers: PositiveInt = 2
    """How many blocks are stacked."""
    axes: Axes = "sequence"
    """Transform along the `sequence`, or along `both` it and the width."""


class FourierEncoder(Encoder):
    def __init__(self, options: FNetOptions, length: int) -> None:
        super().__init__()
        self.width = 2 * options.embedding
        self.positions = nn.Parameter(torch.randn(length, options.embedding) * 0.1)
        self.blocks = FourierBlocks(
            options.embedding, options.feed_forward, options.layers, options.axes
        )

    def forward(self, ids: Tensor, lengths: Tensor, table: Tensor) -> Tensor:
        # The transform depends on the length, so every batch is padded to the same one.
        ids = F.pad(ids, (0, len(self.positions) - ids.shape[1]), value=len(table) - 1)
        return self.blocks.pooled(F.embedding(ids, table) + self.positions, lengths)


class FNetCritic(NeuralDiscriminator):
    """A discriminator that mixes positions by a Fourier transform."""

    Options = FNetOptions
    options: FNetOptions

    def make_encoder(self) -> Encoder:
        return FourierEncoder(self.options, self.tokenizer.max_length + 1)
