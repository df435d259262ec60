"""SeqGAN's synthetic language."""

import zipfile
from functools import cached_property
from typing import Any

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor

import sparring
from sparring_plugins.generators.lstm import LSTM, LSTMOptions
from sparring_plugins.tokenizers.ids import Ids


class Oracle(sparring.DataSource):
    """Texts sampled from a random LSTM, so that the true distribution is known, as in SeqGAN.

    Figures from different oracles cannot be compared.
    """

    class Options(sparring.Options):
        vocab_size: PositiveInt = 5000
        """How many tokens the language has."""
        length: PositiveInt = 20
        """Tokens in every text."""
        hidden: PositiveInt = 32
        """The size of the oracle's embeddings and state."""
        seed: int = 0
        """Draws the oracle's weights, each from a standard normal distribution."""
        weights: sparring.InputFile | None = None
        """An .npz to take them from instead: `embedding`, `W_out`, `b_out`, and `W_x`, `U_x` and
        `b_x` for each gate x of i, f, o and c. Vectors multiply these from the left."""
        texts: PositiveInt = 10_000
        """How many training texts to sample."""
        held_out: PositiveInt = 2000
        """How many validation texts, and how many test texts."""
        split_seed: int = 0
        """Draws the texts."""

    options: Options

    @classmethod
    def fixed_tokenizer(cls, options: Options) -> dict[str, Any]:
        return {"use": "ids", "vocab_size": options.vocab_size, "length": options.length}

    @classmethod
    def has_labels(cls, options: Options) -> bool:
        return False

    def read(self) -> list[sparring.Example]:
        return self._draw("train", self.options.texts)

    def load(self) -> sparring.Corpus:
        valid, test = (self._draw(split, self.options.held_out) for split in ("valid", "test"))
        return sparring.Corpus.divide(self.read(), valid=valid, test=test)

    def true_log_likelihood(self, samples: sparring.Samples) -> tuple[Tensor, Tensor]:
        """[texts] each text's log-probability under the oracle, and its number of tokens."""
        lengths = samples.tokens(self.model.tokenizer).lengths
        return self.model.log_likelihood(samples), lengths

    @cached_property
    def model(self) -> LSTM:
        options = self.options
        tokenizer = Ids(Ids.Options(vocab_size=options.vocab_size, length=options.length))
        sizes = LSTMOptions(embedding=options.hidden, hidden=options.hidden, tied=False)
        model = LSTM(sizes, tokenizer, torch.device("cpu"))
        arrays = {name: torch.from_numpy(each).float() for name, each in self._arrays().items()}

        def gates(kind: str) -> Tensor:
            return torch.cat([arrays[f"{kind}_{gate}"] for gate in "ifco"], -1)  # torch's order

        state = {
            "embedding.weight": arrays["embedding"],
            "layers.0.weight_ih_l0": gates("W").T,
            "layers.0.weight_hh_l0": gates("U").T,
            "layers.0.bias_ih_l0": gates("b"),
            "layers.0.bias_hh_l0": torch.zeros(4 * options.hidden),
            "output": arrays["W_out"].T,
            "bias": arrays["b_out"],
        }
        model.network.load_state_dict(state)
        return model

    def _arrays(self) -> dict[str, np.ndarray]:
        options = self.options
        vocabulary, hidden = options.vocab_size, options.hidden
        shapes: dict[str, tuple[int, ...]] = {"embedding": (vocabulary, hidden)}
        for gate in "ifoc":
            shapes |= {
                f"W_{gate}": (hidden, hidden),
                f"U_{gate}": (hidden, hidden),
                f"b_{gate}": (hidden,),
            }
        shapes |= {"W_out": (hidden, vocabulary), "b_out": (vocabulary,)}
        if options.weights is None:
            rng = sparring.Stream(options.seed, "oracle").numpy
            return {name: rng.standard_normal(shape) for name, shape in shapes.items()}
        path = options.weights.fetch()
        try:
            arrays = dict(np.load(path, allow_pickle=False))
        except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile):
            raise sparring.UsageError(
                f"{path} is not an .npz of plain arrays. Pickles are never read."
            ) from None
        for name, shape in shapes.items():
            found = f"has shape {arrays[name].shape}" if name in arrays else "is missing"
            if name not in arrays or arrays[name].shape != shape:
                raise sparring.UsageError(
                    f"{path}: the array {name} {found}, and data.vocab_size and data.hidden "
                    f"call for {shape}."
                )
        return {name: arrays[name] for name in shapes}

    def _draw(self, split: str, count: int) -> list[sparring.Example]:
        rng = sparring.Stream(self.options.split_seed, "oracle texts", split)
        return [sparring.Example(text) for text in self.model.sample(count, rng).texts]
