"""SeqGAN's convolutional discriminator."""

from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from sparring.kit import Encoder, NeuralDiscriminator, NeuralOptions, linear
from sparring_plugins.nn.convolution import max_over_time


class ConvolutionalEncoder(Encoder):
    def __init__(self, embedding: int, filters: list[tuple[int, int]]) -> None:
        super().__init__()
        self.width = sum(count for _, count in filters)
        self.widest = max(width for width, _ in filters)
        self.filters = nn.ParameterList(
            torch.randn(count, width, embedding) * (width * embedding) ** -0.5
            for width, count in filters
        )
        self.bias = nn.Parameter(torch.zeros(self.width))
        self.highway = nn.Linear(self.width, 2 * self.width)  # the gate, then the transform

    def forward(self, ids: Tensor, lengths: Tensor, table: Tensor) -> Tensor:
        ids = F.pad(ids, (0, max(self.widest - ids.shape[1], 0)), value=len(table) - 1)
        # The bias and ReLU commute with the maximum, so they come after it, on far fewer numbers.
        features = (max_over_time(ids, lengths, table, list(self.filters)) + self.bias).relu()
        gate, transform = linear(features, self.highway.weight, self.highway.bias).chunk(2, 1)
        return torch.lerp(features, transform.relu(), gate.sigmoid())


class CNN(NeuralDiscriminator):
    """A convolutional discriminator with a highway layer, as in SeqGAN."""

    class Options(NeuralOptions):
        filters: Annotated[list[tuple[PositiveInt, PositiveInt]], Field(min_length=1)] = [
            (1, 32),
            (2, 32),
            (3, 32),
            (5, 32),
        ]
        """Pairs of a filter's width in tokens and how many such filters there are."""

    options: Options
    texts_at_once = 1024

    def make_encoder(self) -> Encoder:
        return ConvolutionalEncoder(self.options.embedding, self.options.filters)
