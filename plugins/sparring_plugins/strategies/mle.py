"""Maximum likelihood."""

import copy
import math
from collections.abc import Mapping
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

import sparring

MOST_STEPS_BETWEEN_VALIDATIONS = 1000


@runtime_checkable
class Exhibits(Protocol):
    """A generator implements `exhibits` to keep some outputs as it learns."""

    def exhibits(self) -> list[dict[str, Any]]:
        """Records that show its progress, for exhibits.jsonl. It is asked at each validation."""


@torch.no_grad()
def validation_loss(stage: sparring.Stage) -> float:
    """The generator's mean loss for a token of the validation texts."""
    generator, texts = stage.generator.base, stage.data.base.encoded("valid")
    total, tokens = 0.0, 0
    for rows in texts.by_length(4 * stage.batch_size):
        batch = texts.take(rows)
        count = int(batch.tokens(generator.tokenizer).predicted.sum())
        total += count * float(generator.loss(batch, training=False))
        tokens += count
    return total / max(tokens, 1)


class MLE(sparring.Strategy):
    """Maximum likelihood: the generator learns the training texts. A step is one batch.

    The validation loss is measured and logged after each epoch, every 1,000 steps of a longer
    one, and at the end. A generator that learns by counting just counts, in one step.
    """

    class Options(sparring.Options):
        lr: PositiveFloat | None = None
        """Adam's learning rate at the start. By default the generator's own: 0.005, or 0.00005
        for `hf_lm`."""
        decay: Literal["linear", "none"] = "linear"
        """Whether the rate falls to 0 over the stage."""
        weight_decay: NonNegativeFloat = 0.1
        """AdamW's pull of the weights towards 0. Biases are spared."""
        clip: PositiveFloat | None = 1.0
        """The largest norm that a gradient may have."""
        keep: Literal["best", "last"] = "best"
        """Which weights the stage ends with: those of the lowest validation loss, which may be
        those that it began with, or the last."""
        patience: PositiveInt | None = 5
        """With `keep: best`, stop after so many validations in a row that were no better."""

    options: Options
    uses_critics = False
    default_limit = {"epochs": 10}
    saved = ("optimiser", "losses", "first_loss", "best_loss", "best_state", "misses", "counted")

    @classmethod
    def check(cls, options: Options, mix: sparring.Mix) -> None:
        if mix.steps != 0:  # with none, the stage only measures the generator as it is
            mix.require_texts()
        if not issubclass(mix.generator.component, sparring.Counts):
            mix.require("generators", sparring.Trainable)

    @classmethod
    def settle(cls, options: Options, mix: sparring.Mix) -> Options:
        return options.model_copy(
            update={"lr": options.lr or mix.generator.component.text_learning_rate}
        )

    def setup(self) -> None:
        self.generator, self.data = self.generator.base, self.stage.data.base
        self.texts = self.data.encoded("train")
        self.batches = math.ceil(len(self.texts) / self.stage.batch_size)
        self.counts = isinstance(self.generator, sparring.Counts)
        self.optimiser = None if self.counts else self._adamw()
        self.losses: list[float] = []
        self.first_loss = self.best_loss = math.inf
        self.best_state: dict[str, Any] | None = None
        self.misses = 0
        self.counted = False
        self._order = (-1, np.arange(0))
        self.rate = self.options.lr or self.generator.text_learning_rate
        if self.optimiser and self.options.keep == "best" and self.stage.steps != 0:
            self.first_loss = self.validate()

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        stage, options = self.stage, self.options
        if self.optimiser is None:
            self.generator.count(self.texts)
            self.counted = True
            return {"texts": len(self.texts)}
        epoch, batch = divmod(stage.step, self.batches)
        if self._order[0] != epoch:
            self._order = (epoch, stage.rng.fork("epoch", epoch).numpy.permutation(len(self.texts)))
        rows = self._order[1][batch * stage.batch_size : (batch + 1) * stage.batch_size]
        for group in self.optimiser.param_groups:
            group["lr"] = self.rate * (1 - stage.progress if options.decay == "linear" else 1)
        loss = self.generator.loss(self.texts.take(rows), training=True)
        self.losses.append(sparring.descend(self.optimiser, loss, options.clip))

        due = batch + 1 == self.batches or len(self.losses) == MOST_STEPS_BETWEEN_VALIDATIONS
        if not due and stage.step + 1 != stage.steps:
            return {}
        figures = {"loss": float(np.mean(self.losses)), "valid_loss": self.validate()}
        self.losses, moment = [], {"epoch": (stage.step + 1) / self.batches}
        if isinstance(self.generator, Exhibits):
            stage.record("exhibits", (moment | each for each in self.generator.exhibits()))
        return figures | moment

    @property
    def done(self) -> bool:
        return self.counted or self.misses == self.options.patience

    def finish(self) -> None:
        if self.best_state is not None:
            self.generator.load_state_dict(self.best_state)
            if self.best_loss == self.first_loss:
                self.stage.warn(
                    "no gain",
                    "No step lowered the validation loss, so the weights are those that the stage "
                    "began with. Try a lower `lr`.",
                )

    def _adamw(self) -> torch.optim.Optimizer:
        parameters = list(self.generator.parameters())
        groups = [
            {
                "params": [p for p in parameters if p.dim() > 1],
                "weight_decay": self.options.weight_decay,
            },
            {"params": [p for p in parameters if p.dim() <= 1], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, fused=True)

    def validate(self) -> float:
        """The validation loss. Under `keep: best`, the weights are kept if it is the lowest yet."""
        loss = validation_loss(self.stage)
        if self.options.keep == "best":
            self.misses += 1
            if loss <= self.best_loss:
                self.best_loss, self.misses = loss, 0
                self.best_state = copy.deepcopy(self.generator.state_dict())
        return loss
