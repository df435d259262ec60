"""The critic that knows more than the corpus."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

import sparring
from sparring_plugins.critics.adviser import Adviser
from sparring_plugins.critics.likelihood import KeepsGenerator
from sparring_plugins.critics.reader import Reader
from sparring_plugins.hf.pretrained import ModelName, revision_of


class Teacher(KeepsGenerator):
    """A discriminator that knows more than the corpus: it asks a pretrained model.

    It is a logistic regression on a text's likelihood under that model and under the generator as
    pretraining left it, each against what is usual for samples of its length. It is fitted once,
    on validation texts against new samples. It can also advise on every token, for `coach`.
    """

    class Options(sparring.Options):
        model: ModelName = "distilbert/distilgpt2"
        """A causal language model's name on the Hugging Face hub, or a folder."""
        texts: PositiveInt = 500
        """The most real texts to fit it on, with as many samples."""
        spend: NonNegativeFloat = 1.0
        """Advice predicts held-out texts better than the generator does. This share of that gain
        is given up, to follow the pretrained model further and to cut unlikely tokens."""

    discriminates = ignores_length = needs_texts = True
    saved = ("reader", "usual", "weights", "adviser")
    texts_at_once = 1024

    @classmethod
    def fetch(cls, options: Options) -> None:
        revision_of(options.model)

    def setup(self) -> None:
        self.reader = Reader(self.options.model, self.device)

    def meet(self, generator: Mapping[str, Any]) -> None:
        super().meet(generator)
        self.adviser = Adviser(self.reader, self.generator.base)

    def fit(self, data: sparring.Dataset, rng: sparring.Stream) -> None:
        from sklearn.linear_model import LogisticRegression

        self.reader.load()
        base = self.generator.base
        as_written = self.generator.comparable(
            sparring.Dataset(data.source, data.corpus, base.tokenizer)
        )
        real = as_written.rewritten("valid").draw(self.options.texts, rng.numpy)
        if base.tokenizer.prompt_length:
            generated = self.generator.respond(real, rng)
        else:
            generated = self.generator.sample(len(real), rng)
        sides = [self._read(each) for each in (real, generated)]
        self.usual = np.linalg.lstsq(sides[1][1], sides[1][0])[0]
        features = np.vstack([found - lengths @ self.usual for found, lengths in sides])
        centre, spread = features.mean(0), features.std(0).clip(min=1e-6)
        model = LogisticRegression().fit(
            (features - centre) / spread, np.arange(len(features)) < len(real)
        )
        slopes = model.coef_[0] / spread
        self.weights = np.append(slopes, model.intercept_[0] - slopes @ centre)
        if isinstance(base, sparring.Predicts):
            self.adviser.fit(as_written.base, self.options.spend, rng)

    def logits(self, samples: sparring.Samples) -> Tensor:
        found, lengths = self._read(samples)
        return torch.from_numpy((found - lengths @ self.usual) @ self.weights[:2] + self.weights[2])

    def score(self, samples: sparring.Samples) -> Tensor:
        return self.logits(samples).sigmoid()

    def advice(self, samples: sparring.Samples, tokens: sparring.Tokens) -> Tensor:
        return self.adviser(samples, tokens)

    def describe(self) -> dict[str, Any]:
        return {
            "model": self.options.model,
            "revision": self.reader.model.revision,
            "weights": dict(zip(("model", "generator"), self.weights.tolist(), strict=False)),
            "advice": self.adviser.figures,
        }

    def _read(self, samples: sparring.Samples) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """[texts, 2] the two log-likelihoods, and [texts, 2] the terms of a line through lengths.

        A sum's spread grows as the root of its length, so all are divided by that. No length then
        has an edge among the best scores, and choosing by them does not shorten the texts.
        """
        own, lengths = self.under_generator(samples)
        roots = np.sqrt(lengths.clip(min=1))[:, None]
        found = np.column_stack([self.reader(samples)[0], own])
        return found / roots, np.hstack([roots, 1 / roots])
