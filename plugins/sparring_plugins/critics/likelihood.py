"""Critics that ask language models how likely a text is."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

import sparring
from sparring_plugins.critics.reader import Reader
from sparring_plugins.hf.pretrained import revision_of

Likelihoods = tuple[NDArray[np.float64], NDArray[np.int64]]
"""[texts] log-likelihoods, and the tokens that each covers."""


class KeepsGenerator(sparring.Critic):
    """Has a copy of the generator as it was when the critic was fitted."""

    needs_generator = True
    registry: ClassVar[sparring.Registry]

    @classmethod
    def variant(cls, options: Any, registry: sparring.Registry) -> type[Any]:
        return type(cls.__name__, (cls,), {"registry": registry})

    @classmethod
    def check(cls, options: Any, mix: sparring.Mix) -> None:
        mix.require("generators", sparring.Likelihood)

    def meet(self, generator: Mapping[str, Any]) -> None:
        self._plan = {key: value for key, value in generator.items() if key != "model"}
        self.generator = sparring.rebuild("generators", generator, self.registry, self.device)
        self.generator.load_state_dict(generator["model"])

    def under_generator(self, samples: sparring.Samples) -> Likelihoods:
        """An unknown word costs as much as one guess among the whole vocabulary."""
        tokenizer, texts = (
            self.generator.tokenizer,
            sparring.Samples(samples.texts, **samples.details()),
        )
        tokens = texts.tokens(tokenizer)
        unknown = (tokens.steps - tokens.predicted.sum(1)).numpy()
        totals = self.generator.log_likelihood(texts).cpu().numpy()
        return totals - unknown * np.log(tokenizer.outputs), tokens.steps.numpy()

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "generator": self._plan | {"model": self.generator.state_dict()}
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.meet(state["generator"])
        super().load_state_dict(state)


def _per_token(
    totals: NDArray[np.float64], counts: NDArray[np.int64], samples: sparring.Samples
) -> list[float | None]:
    rows = zip(totals.tolist(), counts.tolist(), samples.texts, strict=True)
    return [total / count if text.strip() and count else None for total, count, text in rows]


class Fluency(sparring.Critic):
    """A text's log-likelihood per token, under a pretrained model or else under the generator.

    The generator is taken as pretraining left it. Dull and repetitive texts are likely too, so use
    this as a limit or beside another critic, and not as the only goal.
    """

    class Options(sparring.Options):
        model: Annotated[str | None, sparring.FolderOrName()] = None
        """A causal language model's name on the Hugging Face hub, or a folder."""

    saved = ("reader",)

    @classmethod
    def variant(cls, options: Options, registry: sparring.Registry) -> type[Any]:
        return cls if options.model else _OwnFluency.variant(options, registry)

    @classmethod
    def fetch(cls, options: Any) -> None:
        revision_of(options.model)

    def setup(self) -> None:
        self.reader = Reader(self.options.model, self.device)

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        self.reader.load()

    def score(self, samples: sparring.Samples) -> list[float | None]:
        return _per_token(*self.reader(samples), samples)


class _OwnFluency(KeepsGenerator):
    def score(self, samples: sparring.Samples) -> list[float | None]:
        return _per_token(*self.under_generator(samples), samples)
