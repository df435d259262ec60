"""What `distill` and `replay` share: learning chosen texts, mixed with real ones."""

from typing import Annotated

from pydantic import Field, PositiveFloat
from torch import Tensor

import sparring
from sparring.kit import PolicyGradient, PolicyOptions


class ImitationOptions(PolicyOptions):
    lr: PositiveFloat | None = None
    """Adam's learning rate. By default five times the generator's rate for rewards."""
    real: Annotated[float, Field(ge=0, lt=1)] = 0.25
    """The weight of a batch of real texts in the loss, which keeps variety."""


class Imitation(PolicyGradient):
    options: ImitationOptions
    needs = (sparring.Policy, sparring.Trainable)
    pace = 5  # given texts are a steadier signal than rewards

    def learn(
        self, texts: sparring.Samples, rng: sparring.Stream, other: Tensor | float = 0
    ) -> float:
        """One update on a batch of these texts, whose loss it returns. `other` is added to that."""
        learner, size, share = self.generator.base, self.stage.batch_size, self.options.real
        found = learner.loss(texts.draw(size, rng.numpy), training=True)
        loss = (1 - share) * (found + other)
        if share:
            real = self.stage.data.base.encoded("train").draw(size, rng.numpy)
            loss = loss + share * learner.loss(real, training=True)
        self.descend(loss)
        return float(found.detach())
