"""A critic as the judge holds it: fitted once, calibrated, and checked on every answer."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from sparring.dataset import Dataset
from sparring.errors import RunError, UsageError, explained
from sparring.interfaces.critic import Critic, Discriminator
from sparring.interfaces.fitness import Scores
from sparring.samples import Samples
from sparring.streams import Stream

CALIBRATION_TEXTS = 256
FAULTS_REMEMBERED = 1000
LEAST_PROBABILITY_SPREAD = 0.1
"""A barely trained discriminator gives all real texts about 0.5. Dividing by that tiny spread
would let it drown the other critics once it had learned."""

Forger = Callable[[int, Stream], Samples]
"""Gives about so many generated texts for a discriminator to learn from."""


class Seat:
    """One critic's place on the panel."""

    def __init__(
        self,
        name: str,
        critic: Critic,
        held_out: bool = False,
        group: str | None = None,
        forgiving: bool = False,
    ) -> None:
        self.name = name
        self.critic = critic
        self.held_out = held_out
        self.group = group
        """The group of the texts that come with none."""
        self.forgiving = forgiving
        """Whether a text that the critic fails on is unscorable, and not the end of the run."""
        self.faults: dict[str, str] = {}
        """The latest such texts, each with what went wrong."""
        self.real_scale: tuple[float, float] | None = None
        """The mean and spread of its scores on real texts. None until it is fitted."""

    def fit(self, data: Dataset, view: Dataset, forge: Forger, rng: Stream) -> None:
        """Fit the critic to `data`. A discriminator sees real texts as `view` rewrites them."""
        self.critic.fit(data, rng.fork("fit"))
        if isinstance(self.critic, Discriminator):
            self.train(self.critic.schedule.pretrain_rounds, view, forge, rng.fork("pretrain"))
        discriminates = self.critic.discriminates
        real = view.rewritten("valid") if discriminates else data.whole("valid")
        # Real texts are shown as generated ones will be: of the generator's group, or of none.
        peers = [row for row, group in enumerate(real.groups) if group == self.group]
        real = (real.take(peers) if peers else real).draw(CALIBRATION_TEXTS, rng.numpy)
        real.groups = [self.group] * len(real)
        self.real_scale = (0.0, 1.0)
        values = self.scores(self.ask(real)).values
        if len(values := values[~np.isnan(values)]):
            mean, spread = float(values.mean()), float(values.std())
            if discriminates:
                spread = max(spread, LEAST_PROBABILITY_SPREAD)
            self.real_scale = (mean, spread if spread > 1e-9 * abs(mean) else 1.0)
        elif self.faults:
            raise RunError(f"{next(iter(self.faults.values()))} It failed on every real text.")

    def train(self, rounds: int, view: Dataset, forge: Forger, rng: Stream) -> float:
        """Train a discriminator on as many real texts as generated ones; give the last loss."""
        assert isinstance(self.critic, Discriminator)
        loss, real = math.nan, view.rewritten("train")
        for turn in (rng.fork(number) for number in range(rounds)):
            generated = forge(min(self.critic.schedule.round_size, len(real)), turn.fork("forge"))
            loss = self.critic.learn(real.draw(len(generated), turn.numpy), generated, turn)
        return loss

    def ask(self, samples: Samples) -> NDArray[np.float64]:
        """The critic's answers: logits from a discriminator, and NaN for an unscorable text."""
        samples, answers = samples.in_group(self.group), np.empty(len(samples))
        for rows in samples.by_length(self.critic.texts_at_once):
            answers[rows] = self._answer(samples.take(rows))
        return answers

    def scores(self, answers: NDArray[np.float64]) -> Scores:
        """What `ask` returned, as a fitness sees it."""
        assert self.real_scale is not None
        if self.critic.discriminates:
            return Scores(torch.from_numpy(answers).sigmoid().numpy(), answers, *self.real_scale)
        return Scores(answers, None, *self.real_scale)

    def state_dict(self) -> dict[str, Any] | None:
        if self.real_scale is None:
            return None
        return {
            "critic": self.critic.state_dict(),
            "real_scale": self.real_scale,
            "group": self.group,
        }

    def load_state_dict(self, state: Mapping[str, Any] | None) -> None:
        if state is not None:
            self.critic.load_state_dict(state["critic"])
            self.real_scale, self.group = state["real_scale"], state["group"]

    def _answer(self, batch: Samples) -> NDArray[np.float64]:
        critic = self.critic
        try:
            with torch.no_grad():
                answer = critic.logits(batch) if critic.discriminates else critic.score(batch)
            return self._checked(answer, batch)
        except UsageError:
            raise
        except Exception as error:
            told = explained(error, f"The critic {self.name!r}")
            if not self.forgiving:
                raise told from (None if told is error else error)
        if len(batch) > 1:
            halves = np.array_split(np.arange(len(batch)), 2)
            return np.concatenate([self._answer(batch.take(rows)) for rows in halves])
        self.faults[batch.texts[0]] = str(told)
        if len(self.faults) > FAULTS_REMEMBERED:
            del self.faults[next(iter(self.faults))]
        return np.full(1, np.nan)

    def _checked(self, answer: Any, batch: Samples) -> NDArray[np.float64]:
        def fault(what: str) -> RunError:
            return RunError(f"The critic {self.name!r} ({type(self.critic).__name__}) {what}")

        items = answer.tolist() if isinstance(answer, torch.Tensor | np.ndarray) else answer
        if not isinstance(items, list | tuple):
            raise fault(f"returned a {type(answer).__name__}, not a list of a score per text.")
        if len(items) != len(batch):
            raise fault(f"returned {len(items)} scores for {len(batch)} texts.")
        for row, item in enumerate(items):
            if item is not None and not (isinstance(item, float | Real) and math.isfinite(item)):
                raise fault(
                    f"returned {item!r:.60} for {batch.texts[row]!r:.200}. A score is a finite "
                    "number, or None for a text that cannot be scored."
                )
        return np.array(items, dtype=np.float64)
