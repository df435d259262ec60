"""The layers that every FNet model is made of."""

from typing import Annotated, Any, Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

import sparring
from sparring.kit import Linear, VectorFile, dropout
from sparring_plugins.nn.fourier import CausalMixer, SlidingFourier, TriangularFourier

EPSILON = 1e-3
"""Keras's for LayerNorm, and so the paper's."""


class Embeddings(nn.Module):
    """A vector for each token plus one for its position."""

    def __init__(self, tokens: int, positions: int, width: int) -> None:
        super().__init__()
        self.tokens = nn.Parameter(torch.empty(tokens, width).uniform_(-0.05, 0.05))
        self.positions = nn.Parameter(torch.empty(positions, width).uniform_(-0.05, 0.05))

    def forward(self, ids: Tensor, first: int = 0) -> Tensor:
        return F.embedding(ids, self.tokens) + self.positions[first : first + ids.shape[1]]


class Block(nn.Module):
    """FNet's block: mix positions, add and normalise; feed forward, add and normalise."""

    def __init__(self, width: int, feed_forward: int, mixer: nn.Module, rate: float = 0.0) -> None:
        super().__init__()
        self.mixer, self.rate = mixer, rate
        self.widen, self.narrow = Linear(width, feed_forward), Linear(feed_forward, width)
        self.first_norm, self.second_norm = (nn.LayerNorm(width, EPSILON) for _ in range(2))

    def forward(self, x: Tensor, training: bool = False) -> Tensor:
        return self.feed_forward(x, self.mixer(x), training)

    def feed_forward(self, x: Tensor, mixed: Tensor, training: bool = False) -> Tensor:
        """All that follows the mixing, which treats each position alone."""
        x = self.first_norm(x + dropout(mixed, self.rate, training))
        thought = self.narrow(self.widen(x).relu())
        result: Tensor = self.second_norm(x + dropout(thought, self.rate, training))
        return result


class Attention(CausalMixer):
    """Causally masked attention, to the input itself or to another sequence."""

    def __init__(self, width: int, heads: int, head_size: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = Linear(width, heads * head_size)
        self.key_value = Linear(width, 2 * heads * head_size)
        self.output = Linear(heads * head_size, width)

    def remember(self, x: Tensor) -> Tensor:
        """[texts, 2, heads, positions, size] the keys and values of a sequence."""
        return torch.permute(self.key_value(x).unflatten(2, (2, self.heads, -1)), (0, 2, 3, 1, 4))

    def attend(self, x: Tensor, memory: Tensor, masked: bool) -> Tensor:
        queries = self.query(x).unflatten(2, (self.heads, -1)).transpose(1, 2)
        found = F.scaled_dot_product_attention(
            queries, memory[:, 0], memory[:, 1], is_causal=masked
        )
        result: Tensor = self.output(found.transpose(1, 2).flatten(2))
        return result

    def forward(self, x: Tensor) -> Tensor:
        return self.attend(x, self.remember(x), True)

    def advance(self, x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        new = self.remember(x[:, None])
        state = new if state is None else torch.cat([state, new], 3)
        return self.attend(x[:, None], state, masked=False)[:, 0], state


class CausalOptions(sparring.Options):
    embedding: PositiveInt = 128
    """The width of the network."""
    feed_forward: PositiveInt = 512
    """The width inside each feed-forward layer."""
    layers: PositiveInt = 2
    """How many blocks are stacked."""
    mixing: Literal["sliding", "triangle", "attention"] = "sliding"
    """A short-time Fourier transform of the past, the lower triangle of the DFT matrix, or
    self-attention with four heads to compare with."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """On each layer's output, when learning from real texts."""
    vectors: VectorFile | None = None
    """GloVe or word2vec text vectors to start the embeddings from."""


class CausalStack(nn.Module):
    """Embeddings and causal blocks, with an output layer that is tied to the embeddings."""

    def __init__(self, options: CausalOptions, tokenizer: sparring.Tokenizer) -> None:
        super().__init__()
        width, size, self.rate = options.embedding, tokenizer.max_length + 1, options.dropout
        size += tokenizer.prompt_length and tokenizer.prompt_length + 1
        mixers: dict[str, Any] = {
            "sliding": lambda: SlidingFourier(width),
            "triangle": lambda: TriangularFourier(size),
            "attention": lambda: Attention(width, 4, max(width // 4, 1)),
        }
        self.embeddings = Embeddings(tokenizer.size, size, width)
        self.blocks: Any = nn.ModuleList(
            Block(width, options.feed_forward, mixers[options.mixing](), self.rate)
            for _ in range(options.layers)
        )
        self.bias = nn.Parameter(torch.zeros(tokenizer.outputs))
        self.scale = width**0.5

    def forward(self, previous: Tensor, shift: Tensor | None, training: bool) -> Tensor:
        """[texts, positions, width]. `shift`, [texts, width], is added before every block."""
        x = dropout(self.embeddings(previous) * self.scale, self.rate, training)
        for block in self.blocks:
            x = block(x if shift is None else x + shift[:, None], training)
        return x

    def output_layer(self) -> tuple[Tensor, Tensor]:
        return self.embeddings.tokens[: len(self.bias)], self.bias
