"""Mandal and Mahto's FNet autoencoder."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

import sparring
from sparring.kit import (
    NeuralGenerator,
    SoftmaxSampler,
    VectorFile,
    dropout,
    initialise,
    linear,
    mean_cross_entropy,
    picked,
)
from sparring_plugins.nn.blocks import EPSILON, Attention, Block, Embeddings
from sparring_plugins.nn.encoder import TextEncoder, framed
from sparring_plugins.nn.fourier import Axes

MOST_SEEDS = 2000
GREEDY = 1e-6


class AutoencoderOptions(sparring.Options):
    embedding: PositiveInt = 128
    """The width of the network."""
    feed_forward: PositiveInt = 64
    """The width inside each feed-forward layer, which the paper calls the latent dimension."""
    heads: PositiveInt = 8
    """How many heads each of the decoder's two attention layers has."""
    head_size: PositiveInt = 16
    """The width of each head. The paper has 128."""
    axes: Axes = "both"
    """Transform along the `sequence`, as the paper says, or along `both` axes, as its code does."""
    orthonormal: bool = False
    """Scale the transform to keep the tokens' size. The paper's is 70 times as large or more, and
    drowns the tokens that are added to it."""
    whole_seed: bool = False
    """Let the decoder attend to every position of the encoder. The paper's code masks all that
    follow the current one, so the next token reaches it only through the transform."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Before the output layer, when learning from real texts. The paper has 0.5."""
    tied: bool = True
    """One table of token vectors for encoder, decoder and output. The paper has three."""
    vectors: VectorFile | None = None
    """GloVe or word2vec text vectors to start the embeddings from."""
    watch: list[str] = []
    """Seed texts whose greedy output goes to exhibits.jsonl after each epoch of `mle`."""


class Network(nn.Module):
    def __init__(self, options: AutoencoderOptions, tokenizer: sparring.Tokenizer) -> None:
        super().__init__()
        width, heads = options.embedding, (options.heads, options.head_size)
        self.encoder = TextEncoder(tokenizer, options, 1, options.orthonormal)
        self.whole_seed = options.whole_seed
        self.embeddings = Embeddings(tokenizer.size, tokenizer.max_length + 2, width)
        self.attention, self.norm = Attention(width, *heads), nn.LayerNorm(width, EPSILON)
        self.cross = Attention(width, *heads)
        self.block = Block(width, options.feed_forward, self.cross)
        self.head = nn.Linear(width, tokenizer.size)
        if options.tied:
            self.head.weight = self.embeddings.tokens = self.encoder.embeddings.tokens

    def forward(self, previous: Tensor, seeds: Tensor) -> Tensor:
        x = self.embeddings(previous)
        x = self.norm(x + self.attention(x))
        encoded = self.encoder(seeds)
        memory = self.cross.remember(encoded if self.whole_seed else encoded[:, : x.shape[1]])
        return self.block.feed_forward(x, self.cross.attend(x, memory, not self.whole_seed))


class FNetAutoencoder(NeuralGenerator):
    """An FNet encoder and an attention decoder that rewrite a seed text. It is no language model.

    A prompt is taken as the seed text, in pieces if it is long. A word of it that is not in the
    vocabulary passes through. Without one, seeds come from a saved pool of training texts that
    discriminators never get as real.
    """

    Options = AutoencoderOptions
    network: Network
    saved = ("network", "pool")
    rows_at_once = 256

    def setup(self) -> None:
        self.network = Network(self.options, self.tokenizer).to(self.device)

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        for table in {self.network.encoder.embeddings.tokens, self.network.embeddings.tokens}:
            initialise(table, self.options.vectors, self.tokenizer, rescale=True)
        texts = data.encoded("train")
        seeds = texts.draw(min(max(len(texts) // 10, 1), MOST_SEEDS), rng.numpy)
        self.pool = framed(seeds.tokens(self.tokenizer))

    def comparable(self, data: sparring.Dataset) -> sparring.Dataset:
        """Without its seeds, whole or as sentences: a copy of one must not also be a real text."""
        tokenizer, seeds = self.tokenizer, set(map(tuple, self.pool.tolist()))

        def is_seed(text: str) -> bool:
            ids = [tokenizer.start, *tokenizer.encode(text.strip())[: tokenizer.max_length]]
            return (*ids, *[tokenizer.filler] * (self.pool.shape[1] - len(ids))) in seeds

        def without_seeds(text: str) -> str:
            parts = () if is_seed(text) else tokenizer.genome(text)
            return sparring.join_sentences(each for each in parts if not is_seed(each))

        rest = (each._replace(text=without_seeds(each.text)) for each in data.corpus.train)
        train = sparring.Examples(each for each in rest if each.text) or data.corpus.train
        return sparring.Dataset(data.source, replace(data.corpus, train=train), tokenizer)

    def draw_context(self, count: int, rng: sparring.Stream) -> Tensor:
        return self.pool[rng.numpy.integers(len(self.pool), size=count)].to(self.device)

    def sample(
        self, count: int, rng: sparring.Stream, *, temperature: float = 1.0, prompt: str = ""
    ) -> sparring.Samples:
        if not prompt.strip():
            return super().sample(count, rng, temperature=temperature)
        tokenizer, size = self.tokenizer, self.tokenizer.max_length
        ids, words = tokenizer.encode(prompt), tokenizer.split(prompt)
        starts = range(0, max(len(ids), 1), size)
        seeds = sparring.Tokens.of(tokenizer, (ids[at : at + size + 1] for at in starts))
        pieces = sparring.Samples(tokens=seeds, context=framed(seeds.to(self.device)))
        rows = np.tile(np.arange(len(starts)), count)
        copies = self.complete(pieces, rows, 0 * rows, rng, temperature=temperature)
        unknown = {at for at, each in enumerate(ids) if each >= tokenizer.outputs}
        if len(starts) == 1 and not unknown:
            return copies
        spelled: list[list[str]] = [[] for _ in range(count)]
        for row, written in enumerate(copies.tokens(tokenizer).rows()):
            for at, each in enumerate(written, starts[rows[row]]):
                own = [words[at]] if at in unknown else tokenizer.spell([each])
                spelled[row // len(starts)] += own
        return sparring.Samples(list(map(tokenizer.join, spelled)))

    def exhibits(self) -> list[dict[str, Any]]:
        rng = sparring.Stream("exhibits")
        return [
            {"seed": seed, "text": self.sample(1, rng, temperature=GREEDY, prompt=seed).texts[0]}
            for seed in self.options.watch
        ]

    def features(self, tokens: sparring.Tokens, context: Tensor | None, training: bool) -> Tensor:
        seeds = framed(tokens) if context is None else context
        return picked(self.network(tokens.previous, seeds), tokens.predicted)

    def output_layer(self) -> tuple[Tensor, Tensor]:
        head, outputs = self.network.head, self.tokenizer.outputs
        return head.weight[:outputs], head.bias[:outputs]

    def loss(self, samples: sparring.Samples, *, training: bool) -> Tensor:
        states, targets = self._teacher_forced(samples)
        states, head = dropout(states, self.options.dropout, training), self.network.head
        return mean_cross_entropy(states, head.weight, head.bias, targets)

    @torch.no_grad()
    def reconstruct(self, samples: sparring.Samples) -> tuple[Tensor, Tensor]:
        states, targets = self._teacher_forced(samples)
        return linear(states, self.network.head.weight, self.network.head.bias).argmax(1), targets

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> sparring.Decoder:
        assert context is not None
        return _Decoder(self.network, context, SoftmaxSampler(*self.output_layer(), temperature))

    def _teacher_forced(self, samples: sparring.Samples) -> tuple[Tensor, Tensor]:
        """States and targets for copying texts. As in the paper, unknown words are targets too."""
        tokens = samples.tokens(self.tokenizer).to(self.device)
        wanted = torch.arange(tokens.ids.shape[1], device=self.device) < tokens.steps[:, None]
        return picked(self.network(tokens.previous, framed(tokens)), wanted), tokens.ids[wanted]


class _Decoder:
    def __init__(self, network: Network, seeds: Tensor, sampler: SoftmaxSampler) -> None:
        self.network, self.sampler = network, sampler
        self.memory = network.cross.remember(network.encoder(seeds))
        self.state: Tensor | None = None
        self.position = 0

    def feed(self, ids: Tensor) -> None:
        network = self.network
        x = network.embeddings(ids[:, None], self.position)[:, 0]
        attended, self.state = network.attention.advance(x, self.state)
        x, self.position = network.norm(x + attended), self.position + 1
        memory = self.memory if network.whole_seed else self.memory[:, :, :, : self.position]
        crossed = network.cross.attend(x[:, None], memory, False)
        self.latest = network.block.feed_forward(x, crossed[:, 0])

    def draw(self, generator: torch.Generator) -> Tensor:
        return self.sampler(self.latest, generator)

    def chances(self) -> Tensor:
        return self.sampler.chances(self.latest)

    def select(self, rows: Tensor) -> None:
        assert self.state is not None
        self.latest, self.state, self.memory = (
            self.latest[rows],
            self.state[rows],
            self.memory[rows],
        )
