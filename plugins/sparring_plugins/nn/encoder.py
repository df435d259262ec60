"""FNet's encoder."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import sparring
from sparring_plugins.nn.blocks import Block, Embeddings
from sparring_plugins.nn.fourier import Axes, Fourier


def framed(tokens: sparring.Tokens) -> Tensor:
    """[texts, max_length + 2] ids from the start token on. The transform depends on the length,
    so every text is padded to this one, whatever its batch."""
    tokenizer = tokens.tokenizer
    gap = tokenizer.max_length + 1 - tokens.ids.shape[1]
    return F.pad(F.pad(tokens.ids, (0, gap), value=tokenizer.filler), (1, 0), value=tokenizer.start)


class FourierBlocks(nn.Module):
    def __init__(
        self, width: int, feed_forward: int, layers: int, axes: Axes, orthonormal: bool = False
    ) -> None:
        super().__init__()
        self.blocks: Any = nn.ModuleList(
            Block(width, feed_forward, Fourier(axes, orthonormal)) for _ in range(layers)
        )

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x)
        return x

    def pooled(self, x: Tensor, lengths: Tensor) -> Tensor:
        """[texts, 2 * width] each feature's mean and maximum over a text's own positions.

        The transform is scaled to keep energy, or it would drown the tokens that are added to it.
        """
        inside = (torch.arange(x.shape[1], device=x.device) < lengths[:, None])[:, :, None]
        for block in self.blocks:
            x = x * inside
            terms = x.shape[1] * (x.shape[2] if len(block.mixer.dimensions) > 1 else 1)
            x = block.feed_forward(x, block.mixer(x) * terms**-0.5)
        mean = (x * inside).sum(1) / lengths[:, None].clamp(min=1)
        return torch.cat([mean, x.masked_fill(~inside, -1e4).amax(1)], 1)


class TextEncoder(nn.Module):
    """Embeddings and Fourier blocks, for texts that are `framed`."""

    def __init__(
        self, tokenizer: sparring.Tokenizer, options: Any, layers: int, orthonormal: bool = False
    ) -> None:
        super().__init__()
        self.embeddings = Embeddings(tokenizer.size, tokenizer.max_length + 2, options.embedding)
        self.blocks = FourierBlocks(
            options.embedding, options.feed_forward, layers, options.axes, orthonormal
        )

    def forward(self, ids: Tensor) -> Tensor:
        states: Tensor = self.blocks(self.embeddings(ids))
        return states
