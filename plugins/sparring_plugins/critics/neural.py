"""What neural discriminators share: reading tokens, and training on real against generated."""

from abc import abstractmethod
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

import sparring
from sparring_plugins.layers.dropout import dropout
from sparring_plugins.layers.vectors import VectorFile, initialise


class NeuralOptions(sparring.DiscriminatorOptions):
    embedding: PositiveInt = 32
    """The size of a token's vector."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.25
    """On the features that the output layer reads, when learning."""
    l2: NonNegativeFloat = 0.0
    """The penalty on half the output layer's squared weights."""
    lr: PositiveFloat = 2e-3
    """Adam's learning rate."""
    batch_size: PositiveInt = 64
    """Texts in one update, real and generated together."""
    epochs: PositiveInt = 1
    """Passes over each round's texts."""
    vectors: VectorFile | None = None
    """GloVe or word2vec text vectors to start the embeddings from."""


class Encoder(nn.Module):
    """Turns texts into `width` features each, whatever else is in the batch."""

    width: int

    @abstractmethod
    def forward(self, ids: Tensor, lengths: Tensor, table: Tensor) -> Tensor:
        """`ids` index `table`. Past a text's length they are its last row, which is zero."""


class NeuralDiscriminator(sparring.Discriminator):
    """Embeddings, a subclass's `encoder`, and a two-way softmax."""

    saved = ("network", "optimiser")
    options: NeuralOptions

    @classmethod
    def check(cls, options: NeuralOptions, mix: sparring.Mix) -> None:
        if options.vectors:
            options.vectors.check()

    @abstractmethod
    def make_encoder(self) -> Encoder: ...

    def setup(self) -> None:
        self.embedding = nn.Embedding(self.tokenizer.size, self.options.embedding)
        nn.init.uniform_(self.embedding.weight, -1, 1)
        self.encoder = self.make_encoder()
        self.output = nn.Linear(self.encoder.width, 2)
        parts = {"embedding": self.embedding, "encoder": self.encoder, "output": self.output}
        self.network = nn.ModuleDict(parts).to(self.device)
        self.optimiser = torch.optim.Adam(self.network.parameters(), self.options.lr, fused=True)

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        initialise(self.embedding.weight, self.options.vectors, self.tokenizer)

    def logits(self, samples: sparring.Samples) -> Tensor:
        return self._forward(samples.tokens(self.tokenizer), training=False)

    def learn(
        self, real: sparring.Samples, generated: sparring.Samples, rng: sparring.Stream
    ) -> float:
        options = self.options
        tokens = sparring.Tokens.join(
            [each.tokens(self.tokenizer).to(self.device) for each in (real, generated)]
        )
        is_real = (torch.arange(len(tokens), device=self.device) < len(real)).float()
        losses = []
        for _ in range(options.epochs):
            order = rng.numpy.permutation(len(tokens))
            for start in range(0, len(order), options.batch_size):
                rows = order[start : start + options.batch_size]
                logits = self._forward(tokens.take(rows), training=True)
                loss = F.binary_cross_entropy_with_logits(logits, is_real[rows])
                if options.l2:
                    loss = loss + options.l2 / 2 * sum(
                        p.square().sum() for p in self.output.parameters()
                    )
                losses.append(sparring.descend(self.optimiser, loss, clip=None))
        return float(np.mean(losses))

    def _forward(self, tokens: sparring.Tokens, training: bool) -> Tensor:
        # Every text is read with an end token, even one that was cut. The network can then see
        # how a text ends, and gives the same score to its ids as to its text.
        tokens = tokens.to(self.device)
        lengths = tokens.lengths + (self.tokenizer.end is not None)
        ids = F.pad(
            tokens.ids, (0, int(lengths.max()) - tokens.ids.shape[1]), value=self.tokenizer.filler
        )
        past = torch.arange(ids.shape[1], device=self.device) >= lengths[:, None]
        table = F.pad(self.embedding.weight, (0, 0, 0, 1))
        features = self.encoder(ids.masked_fill(past, len(table) - 1), lengths, table)
        classes: Tensor = self.output(dropout(features, self.options.dropout, training))
        return classes[:, 1] - classes[:, 0]
