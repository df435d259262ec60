"""Learns from a critic's advice on every token that the generator might have written."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

import sparring
from sparring_plugins.strategies.imitation import Imitation, ImitationOptions
from sparring_plugins.strategies.mle import validation_loss

WAY_BACK = 20


class Coach(Imitation):
    """The generator writes, and the critics advise on every token that it could have chosen.

    It learns its own first probabilities, each multiplied by that token's weight. One critic call
    so teaches far more than a text's one score. Every critic that has a weight must give
    advice, as `teacher` does, and limits on scores do not apply. The learning rate falls to 0.
    """

    class Options(ImitationOptions):
        lr: PositiveFloat | None = None
        """Adam's learning rate at the start. By default ten times the generator's for rewards."""
        real: Annotated[float, Field(ge=0, lt=1)] = 0.15
        """The weight of a batch of real texts in the loss."""
        texts: PositiveInt = 128
        """New samples that each step has advice on."""
        updates: PositiveInt = 6
        """Batches that each step learns."""
        max_rise: NonNegativeFloat | None = 0.015
        """The share by which the validation loss may end above its start. If it is higher, the
        weights go back towards those that the stage began with, a twentieth at a time."""

    options: Options
    needs = (*Imitation.needs, sparring.Predicts)
    pace = 10
    default_limit = {"steps": 80}
    saved = ("optimiser", "reference", "first_loss")

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        super().check(options, mix)
        for name, critic in mix.critics.items():
            steers = mix.fitness.component.direction(mix.fitness.options, name)
            if steers and not issubclass(critic.component, sparring.Advises):
                raise sparring.UsageError(
                    f"needs critics that advise on tokens, as `teacher` does, and {name!r} only "
                    "scores whole texts. Give it a weight of 0 in this stage, or use `replay`."
                )

    @classmethod
    def calls_for_a_step(cls, options: Options, batch_size: int, data: sparring.Dataset) -> int:
        return options.texts

    def setup(self) -> None:
        super().setup()
        self.rate = self.optimiser.param_groups[0]["lr"]
        self.reference = self.generator.base.copy()
        self.first_loss = validation_loss(self.stage)

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        learner, size = self.generator.base, self.stage.batch_size
        samples = learner.sample(self.options.texts, rng.fork("sample"))
        tokens = samples.tokens(learner.tokenizer)
        weights = self.judge.advice(samples, tokens, rng.fork("judge"))
        with torch.no_grad():
            start = self.reference.next_tokens(samples)
            targets = start.add_(weights.to(start)).softmax(1)
        of_text = targets.split(tokens.predicted.sum(1).tolist())

        self.optimiser.param_groups[0]["lr"] = self.rate * (1 - self.stage.progress)
        order, losses = rng.numpy.permutation(len(samples)), []
        for update in range(self.options.updates):
            rows = order.take(range(update * size, (update + 1) * size), mode="wrap")
            wanted = torch.cat([of_text[row] for row in rows])
            found = learner.next_tokens(samples.take(rows))
            losses.append(self.learn(-(wanted * found).sum() / len(wanted), rng))
        return {"loss": float(np.mean(losses))}

    @torch.no_grad()
    def finish(self) -> Mapping[str, float]:
        left, rise = WAY_BACK, self.options.max_rise
        pairs = list(zip(self.generator.parameters(), self.reference.parameters(), strict=True))
        while (
            rise is not None and left and validation_loss(self.stage) > (1 + rise) * self.first_loss
        ):
            for now, then in pairs:
                now.lerp_(then, 1 / left)
            left -= 1
        return {"share_kept": left / WAY_BACK}
