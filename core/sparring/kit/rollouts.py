"""A reward for each token, from Monte Carlo rollouts."""

import numpy as np
from numpy.typing import NDArray

from sparring.data.samples import Samples
from sparring.data.tokens import Tokens
from sparring.interfaces.generator import Continues
from sparring.interfaces.judge import Judge
from sparring.interfaces.streams import Stream

TOKENS_AT_ONCE = 2**19
"""Rollouts are written and judged in chunks of this size, so memory does not grow with them."""


def token_rewards(
    generator: Continues,
    judge: Judge,
    samples: Samples,
    tokens: Tokens,
    rollouts: int,
    rng: Stream,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """[texts, width] rewards, and [texts] the fitness of the samples themselves.

    A token's reward is the mean fitness of `rollouts` completions of the text up to and
    including it. The last token has the text's own fitness, as every token has with no rollouts.
    Positions that the generator did not choose have 0.
    """
    own = judge(samples, rng.fork("own")).value
    chosen = tokens.predicted.cpu().numpy()
    before_last = np.arange(chosen.shape[1]) < tokens.steps.cpu().numpy()[:, None] - 1
    rows, positions = np.nonzero(chosen & before_last & (rollouts > 0))
    sources, keep = rows.repeat(rollouts), positions.repeat(rollouts) + 1
    outcomes = np.empty(len(sources))
    size = max(TOKENS_AT_ONCE // tokens.tokenizer.max_length, 1)
    for start in range(0, len(sources), size):
        part, stream = slice(start, start + size), rng.fork("rollouts", start)
        completed = generator.complete(samples, sources[part], keep[part], stream)
        outcomes[part] = judge(completed, stream, remember=False).value

    values = _below_the_worst(np.concatenate([own, outcomes]))
    rewards = values[: len(own), None] * chosen
    if len(rows):
        rewards[rows, positions] = values[len(own) :].reshape(-1, rollouts).mean(1)
    return rewards, own


def _below_the_worst(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give unscorable texts a finite reward that is lower than any other."""
    scorable = values[np.isfinite(values)]
    floor = scorable.min() - (scorable.std() or 1.0) if len(scorable) else 0.0
    return np.where(np.isfinite(values), values, floor)
