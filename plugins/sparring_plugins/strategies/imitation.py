"""What `distill`, `replay` and `coach` share: each update also learns some real texts."""

from typing import Annotated, Any, ClassVar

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
    needs: ClassVar[tuple[type, ...]] = (sparring.Policy, sparring.Trainable)
    pace = 5  # given texts are a steadier signal than rewards

    @classmethod
    def check(cls, options: Any, mix: sparring.Mix) -> None:
        super().check(options, mix)
        if options.real:
            mix.require_texts()

    def loss_on(self, texts: sparring.Samples, rng: sparring.Stream) -> Tensor:
        """The loss on a batch that is drawn from these texts."""
        batch = texts.draw(self.stage.batch_size, rng.numpy)
        loss: Tensor = self.generator.base.loss(batch, training=True)
        return loss

    def learn(self, loss: Tensor, rng: sparring.Stream) -> float:
        """One update on this loss, which it returns, and on a batch of real texts."""
        total = (1 - (share := self.options.real)) * loss
        if share:
            total = total + share * self.loss_on(self.stage.data.base.encoded("train"), rng)
        self.descend(total)
        return float(loss.detach())
