"""The FNet language model."""

import torch
from torch import Tensor

import sparring
from sparring.kit import ExactLikelihood, NeuralGenerator, SoftmaxSampler, initialise, picked
from sparring_plugins.nn.blocks import CausalOptions, CausalStack


class FNet(NeuralGenerator, ExactLikelihood):
    """A left-to-right language model that mixes positions by a causal Fourier transform."""

    Options = CausalOptions
    network: CausalStack
    rows_at_once = 2048
    reads_prompts = True

    def setup(self) -> None:
        self.network = CausalStack(self.options, self.tokenizer).to(self.device)

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        initialise(
            self.network.embeddings.tokens, self.options.vectors, self.tokenizer, rescale=True
        )
        self.start_from_frequencies(data)

    def features(self, tokens: sparring.Tokens, context: Tensor | None, training: bool) -> Tensor:
        return picked(self.network(tokens.previous, None, training), tokens.predicted)

    def output_layer(self) -> tuple[Tensor, Tensor]:
        return self.network.output_layer()

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> sparring.Decoder:
        return StackDecoder(self.network, None, temperature)


class StackDecoder:
    """Keeps each mixer's state, so that a new token costs one position's work."""

    def __init__(self, stack: CausalStack, shift: Tensor | None, temperature: float) -> None:
        self.stack, self.shift = stack, shift
        self.sampler = SoftmaxSampler(*stack.output_layer(), temperature)
        self.states: list[Tensor] = []
        self.position = 0

    def feed(self, ids: Tensor) -> None:
        x = self.stack.embeddings(ids[:, None], self.position)[:, 0] * self.stack.scale
        states = []
        for layer, block in enumerate(self.stack.blocks):
            x = x if self.shift is None else x + self.shift
            mixed, state = block.mixer.advance(x, self.states[layer] if self.states else None)
            x = block.feed_forward(x, mixed)
            states.append(state)
        self.latest, self.states, self.position = x, states, self.position + 1

    def draw(self, generator: torch.Generator) -> Tensor:
        return self.sampler(self.latest, generator)

    def chances(self) -> Tensor:
        return self.sampler.chances(self.latest)

    def select(self, rows: Tensor) -> None:
        self.latest, self.states = self.latest[rows], [state[rows] for state in self.states]
        self.shift = None if self.shift is None else self.shift[rows]
