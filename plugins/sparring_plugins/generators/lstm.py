"""The LSTM language model."""

import math
from typing import Annotated

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

import sparring
from sparring.kit import (
    ExactLikelihood,
    NeuralGenerator,
    SoftmaxSampler,
    VectorFile,
    dropout,
    initialise,
    picked,
    product,
)


class LSTMOptions(sparring.Options):
    embedding: PositiveInt = 128
    """The size of a token's vector."""
    hidden: PositiveInt = 256
    """The size of each layer's state."""
    layers: PositiveInt = 1
    """How many LSTM layers are stacked."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.3
    """On each layer's input and output, when learning from real texts."""
    tied: bool = True
    """Use the embeddings as the output layer too."""
    init_std: PositiveFloat | None = None
    """Draw every weight from a normal distribution this wide, as SeqGAN does."""
    vectors: VectorFile | None = None
    """GloVe or word2vec text vectors to start the embeddings from."""


class Network(nn.Module):
    def __init__(self, options: LSTMOptions, tokenizer: sparring.Tokenizer) -> None:
        super().__init__()
        embedding, hidden = options.embedding, options.hidden
        self.embedding = nn.Embedding(tokenizer.size, embedding)
        nn.init.normal_(self.embedding.weight, std=0.1)
        # Separate layers keep dropout outside nn.LSTM, which can then stay in training mode:
        # cuDNN has no backward pass in evaluation mode.
        inputs = [embedding] + [hidden] * (options.layers - 1)
        self.layers = nn.ModuleList(nn.LSTM(size, hidden, batch_first=True) for size in inputs)
        narrows = options.tied and hidden != embedding
        self.projection = nn.Linear(hidden, embedding) if narrows else nn.Identity()
        own = torch.randn(tokenizer.outputs, hidden) * hidden**-0.5
        self.output = None if options.tied else nn.Parameter(own)
        self.bias = nn.Parameter(torch.zeros(tokenizer.outputs))
        if options.init_std is not None:
            for parameter in self.parameters():
                nn.init.normal_(parameter, std=options.init_std)


class LSTM(NeuralGenerator, ExactLikelihood):
    """An LSTM language model."""

    Options = LSTMOptions
    options: LSTMOptions
    network: Network
    reads_prompts = True

    def setup(self) -> None:
        self.network = Network(self.options, self.tokenizer).to(self.device)

    @property
    def longest(self) -> float:
        return math.inf

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        initialise(self.network.embedding.weight, self.options.vectors, self.tokenizer)
        if self.options.init_std is None:
            self.start_from_frequencies(data)

    def features(self, tokens: sparring.Tokens, context: Tensor | None, training: bool) -> Tensor:
        rate = self.options.dropout
        x = self.network.embedding(tokens.previous)
        for layer in self.network.layers:
            x, _ = layer(dropout(x, rate, training))
        features: Tensor = self.network.projection(
            dropout(picked(x, tokens.predicted), rate, training)
        )
        return features

    def output_layer(self) -> tuple[Tensor, Tensor]:
        network = self.network
        weight = network.embedding.weight if network.output is None else network.output
        return weight[: self.tokenizer.outputs], network.bias

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> sparring.Decoder:
        return _Decoder(self.network, rows, SoftmaxSampler(*self.output_layer(), temperature))


class _Decoder:
    def __init__(self, network: Network, rows: int, sampler: SoftmaxSampler) -> None:
        self.network = network
        self.sampler = sampler
        self.cells = []
        self.states = []
        for layer in network.layers:
            by_input, by_state, first_bias, second_bias = layer.parameters()
            self.cells.append((torch.cat([by_input, by_state], 1), first_bias + second_bias))
            zeros = by_state.new_zeros(rows, by_state.shape[1])
            self.states.append((zeros, zeros))

    def feed(self, ids: Tensor) -> None:
        x = self.network.embedding(ids)
        for layer, (weight, bias) in enumerate(self.cells):
            hidden, cell = self.states[layer]
            gates = product(torch.cat([x, hidden], 1), weight, bias)
            candidate = gates.chunk(4, 1)[2].tanh()
            enter, forget, _, leave = gates.sigmoid_().chunk(4, 1)
            cell = (forget * cell).addcmul_(enter, candidate)
            x = leave * cell.tanh()
            self.states[layer] = (x, cell)

    def draw(self, generator: torch.Generator) -> Tensor:
        return self.sampler(self.network.projection(self.states[-1][0]), generator)

    def chances(self) -> Tensor:
        return self.sampler.chances(self.network.projection(self.states[-1][0]))

    def select(self, rows: Tensor) -> None:
        self.states = [(h.index_select(0, rows), c.index_select(0, rows)) for h, c in self.states]
