"""A generator from any recurrent network."""

import math
from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor

from sparring.data.dataset import Dataset
from sparring.data.tokens import Tokens
from sparring.interfaces.streams import Stream
from sparring.kit.neural import ExactLikelihood, NeuralGenerator, picked
from sparring.kit.softmax import SoftmaxSampler
from sparring.kit.stepwise import Decoder


class RecurrentGenerator(NeuralGenerator, ExactLikelihood):
    """Has every ability, given a `network` built in `setup`, `read` and `output_layer`."""

    reads_prompts = True

    @abstractmethod
    def read(self, ids: Tensor, state: Any, training: bool) -> tuple[Tensor, Any]:
        """[rows, positions, width] features after each of `ids`, and the state to go on from.

        A state is None at first, then as torch's recurrent layers have it: a tensor or a tuple of
        tensors, with the rows along the second axis. Use dropout only if `training`.
        """

    @property
    def longest(self) -> float:
        return math.inf

    def fit(self, data: Dataset, rng: Stream) -> None:
        self.start_from_frequencies(data)

    def features(self, tokens: Tokens, context: Tensor | None, training: bool) -> Tensor:
        return picked(self.read(tokens.previous, None, training)[0], tokens.predicted)

    def decoder(self, rows: int, context: Tensor | None, temperature: float) -> Decoder:
        return _Decoder(self, SoftmaxSampler(*self.output_layer(), temperature))


class _Decoder:
    def __init__(self, generator: RecurrentGenerator, sampler: SoftmaxSampler) -> None:
        self.read, self.sampler = generator.read, sampler
        self.state: Any = None

    def feed(self, ids: Tensor) -> None:
        features, self.state = self.read(ids[:, None], self.state, False)
        self.latest = features[:, 0]

    def draw(self, generator: torch.Generator) -> Tensor:
        return self.sampler(self.latest, generator)

    def chances(self) -> Tensor:
        return self.sampler.chances(self.latest)

    def select(self, rows: Tensor) -> None:
        self.latest = self.latest[rows]
        if isinstance(self.state, Tensor):
            self.state = self.state.index_select(1, rows)
        else:
            self.state = tuple(each.index_select(1, rows) for each in self.state)
