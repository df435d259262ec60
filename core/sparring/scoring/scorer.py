"""One critic for the length of a run: fitted once, given a scale, and never asked twice."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from sparring.data.dataset import Dataset
from sparring.data.samples import Samples
from sparring.errors import RunError
from sparring.interfaces.critic import Critic, Discriminator
from sparring.interfaces.fitness import Scores
from sparring.interfaces.streams import Stream
from sparring.scoring.budget import scale_texts
from sparring.scoring.cache import keys_of
from sparring.scoring.options import ScorerOptions
from sparring.scoring.sending import NO_ANSWER, Sender

LEAST_PROBABILITY_SPREAD = 0.1
"""A barely trained discriminator gives all real texts about 0.5. Dividing by that tiny spread
would let it drown the other critics once it had learned."""
STAND_INS = 32

RealTexts = Callable[[str], Dataset]
"""Gives the real texts of the discriminator of that name."""
Writer = Callable[[int, Stream], Samples]
"""Gives about so many generated texts."""


def _like(generated: Samples, real: Samples) -> Samples:
    """A search's texts have one prompt, which must not be what tells them from real ones."""
    prompt = generated.prompts[0] if len(generated) > 1 else None
    if prompt is None or set(generated.prompts) != {prompt}:
        return real
    own = [row for row, each in enumerate(real.prompts) if each == prompt]
    if len(own) >= len(generated):
        return real.take(own)
    return Samples(real.texts, **generated.details([0] * len(real)))


class Scorer:
    def __init__(
        self, name: str, critic: Critic, options: ScorerOptions, group: str | None = None
    ) -> None:
        self.name, self.critic, self.options = name, critic, options
        self.group = group
        """The group of the texts that come with none."""
        self.sign = -1 if options.lower_is_better else 1
        self.learns = isinstance(critic, Discriminator)
        self.waits = self.learns or critic.needs_generator
        """Whether fitting it depends on the generator."""
        self.real_scale: tuple[float, float] | None = None
        """The mean and spread of its scores on real texts. None until it is fitted."""
        self.failures: dict[str, Any] = {}
        """If it has `failed` on any texts, on how many, and its latest `error`."""
        self.on_failure: Callable[[str, str], None] = lambda text, error: None
        self._sender = Sender(name, critic, options)
        self.calls, self.advice = self._sender.calls, self._sender.advice

    def fit(self, data: Dataset, real: RealTexts, write: Writer, rng: Stream) -> None:
        """Fit the critic to `data`. A discriminator learns `real` texts from those of `write`."""
        self.critic.fit(data, rng.fork("fit"))
        if isinstance(self.critic, Discriminator):
            self.train(self.critic.schedule.pretrain_rounds, real, write, rng.fork("pretrain"))
        discriminates = self.critic.discriminates
        texts = real(self.name).rewritten("valid") if discriminates else data.whole("valid")
        if not data.corpus.has_texts:  # the same few responses stand in, for every critic
            texts = write(STAND_INS, Stream("scale"))
        # Real texts are shown as generated ones will be: of the generator's group, or of none.
        peers = [row for row, group in enumerate(texts.groups) if group == self.group]
        texts = (texts.take(peers) if peers else texts).draw(
            scale_texts(self.options.max_calls), rng.numpy
        )
        texts.groups = [self.group] * len(texts)
        values, self.real_scale = self._values(self.ask(texts, "scale")), (0.0, 1.0)
        if len(values := values[~np.isnan(values)]):
            mean, spread = float(values.mean()), float(values.std())
            if discriminates:
                spread = max(spread, LEAST_PROBABILITY_SPREAD)
            self.real_scale = (mean, spread if spread > 1e-9 * abs(mean) else 1.0)
        elif errors := list(self._sender.failures.values()):
            raise RunError(f"{errors[0]} It failed on every real text.")

    def train(self, rounds: int, real: RealTexts, write: Writer, rng: Stream) -> float:
        """Train a discriminator on as many real texts as generated ones; give the last loss."""
        assert isinstance(self.critic, Discriminator)
        loss, texts = math.nan, real(self.name).rewritten("train")
        for turn in map(rng.fork, self.critic.long_loop(range(rounds), self.critic)):
            generated = write(min(self.critic.schedule.round_size, len(texts)), turn.fork("forge"))
            drawn = _like(generated, texts).draw(len(generated), turn.numpy)
            loss = self.critic.learn(drawn, generated.in_group(self.group), turn)
        return loss

    def ask(
        self, samples: Samples, purpose: str, frozen_in: str = "", turn: int = 0
    ) -> NDArray[np.float64]:
        """The critic's answers: logits from a discriminator, NaN for an unscorable text, and
        `NO_ANSWER`. Those of a critic that learns are kept only for a stage it is frozen in."""
        samples, known = samples.in_group(self.group), self.calls.answers
        if self.learns and not frozen_in:
            answers = self._sender.send(samples, purpose, [None] * len(samples))
        else:
            keys = keys_of(samples, (frozen_in if self.learns else "") + "#" * turn)
            new = known.missing(keys)
            fresh = samples if len(new) == len(keys) else samples.take(list(new.values()))
            self._sender.send(fresh, purpose, list(new))
            answers = np.array([known.get(key, NO_ANSWER) for key in keys], dtype=np.float64)
            known.trim()
        for text, error in sorted(self._sender.failures.items()):
            self.failures = {"failed": self.failures.get("failed", 0) + 1, "error": error}
            self.on_failure(text, error)
        return answers

    def affordable(self, samples: Samples, keep: int) -> int:
        """How many of the leading texts can be answered, with `keep` of its calls left over."""
        room = max(self.calls.left - keep, 0)
        if room >= len(samples):
            return len(samples)
        new = list(self.calls.answers.missing(keys_of(samples.in_group(self.group))).values())
        return new[int(room)] if len(new) > room else len(samples)

    def scores(self, answers: NDArray[np.float64]) -> Scores:
        """What `ask` returned, as a fitness sees it."""
        assert self.real_scale is not None
        (mean, spread), sign = self.real_scale, self.sign
        logits = np.where(answers == NO_ANSWER, np.nan, answers) * sign
        values = self._values(answers) * sign
        return Scores(
            values, logits if self.critic.discriminates else None, mean * sign, spread, sign
        )

    def shortfall(self, answers: NDArray[np.float64]) -> NDArray[np.float64]:
        """How far each score is outside the limits, in standard deviations of real scores."""
        if not (self.options.limited and self.real_scale):
            return np.zeros(len(answers))
        values, low, high = self._values(answers), self.options.at_least, self.options.at_most
        inside = values.clip(-np.inf if low is None else low, np.inf if high is None else high)
        return np.asarray(np.nan_to_num(abs(values - inside)) / self.real_scale[1])

    def describe(self) -> dict[str, Any]:
        """Its entry in the run's summary."""
        about = {
            key: getattr(self.options, key) for key in ("held_out", "lower_is_better", "max_calls")
        }
        if self.real_scale is not None:
            about |= {"real_mean": self.real_scale[0], "real_spread": self.real_scale[1]}
            about |= self.critic.describe()
        return about | self.failures | {"calls": dict(self.calls.by_purpose)}

    def state_dict(self) -> dict[str, Any] | None:
        if self.real_scale is None:
            return None
        return {
            "critic": self.critic.state_dict(),
            "real_scale": self.real_scale,
            "group": self.group,
            "failures": self.failures,
        }

    def load_state_dict(self, state: Mapping[str, Any] | None) -> None:
        if state is not None:
            self.critic.load_state_dict(state["critic"])
            self.real_scale, self.group = state["real_scale"], state["group"]
            self.failures = state.get("failures", {})

    def _values(self, answers: NDArray[np.float64]) -> NDArray[np.float64]:
        values = np.where(answers == NO_ANSWER, np.nan, answers)
        return torch.from_numpy(values).sigmoid().numpy() if self.critic.discriminates else values
