"""The recurrent discriminator."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from sparring.kit import Encoder, NeuralDiscriminator, NeuralOptions


class BidirectionalEncoder(Encoder):
    def __init__(self, embedding: int, hidden: int) -> None:
        super().__init__()
        self.width = 2 * hidden
        self.forwards = nn.LSTM(embedding, hidden, batch_first=True)
        self.backwards = nn.LSTM(embedding, hidden, batch_first=True)

    def forward(self, ids: Tensor, lengths: Tensor, table: Tensor) -> Tensor:
        # Each text is reversed within its own length, so neither direction reads padding first.
        # That equals a packed bidirectional LSTM, which has no fast kernel on a CPU.
        mirrored = lengths[:, None] - 1 - torch.arange(ids.shape[1], device=ids.device)
        ahead, _ = self.forwards(F.embedding(ids, table))
        behind, _ = self.backwards(F.embedding(ids.gather(1, mirrored.clamp(min=0)), table))
        states = torch.cat([ahead, behind], 2)  # [texts, positions, width]
        return states.masked_fill(mirrored[:, :, None] < 0, -1.0).max(1).values


class RNN(NeuralDiscriminator):
    """A bidirectional LSTM discriminator that reads each unit's highest value over the text."""

    class Options(NeuralOptions):
        hidden: PositiveInt = 64
        """The size of each direction's state."""

    options: Options

    def make_encoder(self) -> Encoder:
        return BidirectionalEncoder(self.options.embedding, self.options.hidden)
