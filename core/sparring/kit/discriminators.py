"""What neural discriminators share: reading tokens, and training on real against generated."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from sparring.data.dataset import Dataset
from sparring.data.samples import Samples
from sparring.data.tokens import Tokens
from sparring.interfaces.critic import Discriminator, DiscriminatorOptions
from sparring.interfaces.streams import Stream
from sparring.kit.descent import descend
from sparring.kit.fast_dropout import dropout
from sparring.kit.vectors import VectorFile, initialise


def learn_to_discriminate(
    logits: Callable[[NDArray[np.int64]], Tensor],
    optimiser: torch.optim.Optimizer,
    counts: tuple[int, int],
    rng: Stream,
    *,
    epochs: int,
    batch_size: int,
    clip: float | None = None,
    penalty: Callable[[], Tensor | float] | None = None,
) -> float:
    """Train on so many real rows followed by so many generated ones, and return the mean loss."""
    losses = []
    for _ in range(epochs):
        order = rng.numpy.permutation(sum(counts))
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            found = logits(rows)
            is_real = torch.from_numpy(rows < counts[0]).to(found)
            loss = F.binary_cross_entropy_with_logits(found, is_real)
            losses.append(descend(optimiser, loss + penalty() if penalty else loss, clip))
    return float(np.mean(losses))


class NeuralOptions(DiscriminatorOptions):
    """The options of a `NeuralDiscriminator`."""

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


class NeuralDiscriminator(Discriminator):
    """Embeddings, a subclass's `encoder`, and a two-way softmax. It encodes a prompt too."""

    saved = ("network", "optimiser")
    options: NeuralOptions

    @abstractmethod
    def make_encoder(self) -> Encoder:
        """The network between the embeddings and the output layer."""

    def setup(self) -> None:
        self.embedding = nn.Embedding(self.tokenizer.size, self.options.embedding)
        nn.init.uniform_(self.embedding.weight, -1, 1)
        self.encoder = self.make_encoder()
        self.output = nn.Linear(self.encoder.width * (2 if self.tokenizer.prompt_length else 1), 2)
        parts = {"embedding": self.embedding, "encoder": self.encoder, "output": self.output}
        self.network = nn.ModuleDict(parts).to(self.device)
        self.optimiser = torch.optim.Adam(self.network.parameters(), self.options.lr, fused=True)

    def fit(self, data: Dataset, rng: Stream) -> None:
        initialise(self.embedding.weight, self.options.vectors, self.tokenizer)

    def logits(self, samples: Samples) -> Tensor:
        return self._forward(samples.tokens(self.tokenizer), self._prompts(samples), training=False)

    def remarks(self, samples: Samples) -> list[str | None]:
        limit = self.tokenizer.max_length
        cut = (len(self.tokenizer.encode(text)) > limit for text in samples.texts)
        return [f"it read only the first {limit} tokens" if each else None for each in cut]

    def learn(self, real: Samples, generated: Samples, rng: Stream) -> float:
        both = [each.tokens(self.tokenizer).to(self.device) for each in (real, generated)]
        tokens, options = Tokens.join(both), self.options
        prompts = self._prompts(real, generated)

        def penalty() -> Tensor | float:
            return options.l2 / 2 * sum(p.square().sum() for p in self.output.parameters())

        return learn_to_discriminate(
            lambda rows: self._forward(
                tokens.take(rows), prompts and prompts.take(rows), training=True
            ),
            self.optimiser,
            (len(real), len(generated)),
            rng,
            epochs=options.epochs,
            batch_size=options.batch_size,
            penalty=penalty if options.l2 else None,
        )

    def _prompts(self, *batches: Samples) -> Tokens | None:
        if not (width := self.tokenizer.prompt_length):
            return None
        rows = (row[-width:] for each in batches for row in self.tokenizer.encode_prompts(each))
        return Tokens.of(self.tokenizer, rows)

    def _forward(self, tokens: Tokens, prompts: Tokens | None, training: bool) -> Tensor:
        features = self._encoded(tokens)
        if prompts is not None:  # a product is high where text and prompt have the same feature
            features = torch.cat([features, features * self._encoded(prompts)], 1)
        classes: Tensor = self.output(dropout(features, self.options.dropout, training))
        return classes[:, 1] - classes[:, 0]

    def _encoded(self, tokens: Tokens) -> Tensor:
        # Every text is read with an end token, even one that was cut. The network can then see
        # how a text ends, and gives the same score to its ids as to its text.
        tokens = tokens.to(self.device)
        lengths = tokens.lengths + (self.tokenizer.end is not None)
        ids = F.pad(
            tokens.ids, (0, int(lengths.max()) - tokens.ids.shape[1]), value=self.tokenizer.filler
        )
        past = torch.arange(ids.shape[1], device=self.device) >= lengths[:, None]
        table = F.pad(self.embedding.weight, (0, 0, 0, 1))
        features: Tensor = self.encoder(ids.masked_fill(past, len(table) - 1), lengths, table)
        return features
