"""Guided sampling: each text is the fittest of a few."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sparring.data.samples import Samples
from sparring.data.tokens import Rows
from sparring.errors import UsageError
from sparring.interfaces.streams import Stream
from sparring.scoring.judge import StageJudge

ATTEMPTS = 10


def fittest(
    judge: StageJudge, write: Callable[[Rows, Stream], Samples], count: int, among: int, rng: Stream
) -> Samples:
    """`write` gives a candidate for each of the rows that it is told.

    Where no candidate is scorable and within the limits, others are drawn.
    """
    steering = [judge.scorers[name] for name in judge.steering]
    if not steering or not all(each.real_scale for each in steering):
        raise UsageError(
            "No critic steers in this stage, or one is not fitted yet, so none can guide."
        )
    chosen: dict[int, dict[str, Any]] = {}
    for attempt in map(rng.fork, range(ATTEMPTS)):
        rows = [row for row in range(count) if row not in chosen]
        candidates = write(np.repeat(rows, among), attempt)
        values, order = judge(candidates, attempt, remember=False).value, np.arange(len(candidates))
        if len(set(candidates.prompts)) == 1 and all(e.critic.ignores_length for e in steering):
            split = steering[0].critic.tokenizer.split
            order = np.argsort([len(split(text)) for text in candidates.texts], kind="stable")
        rivals = order.reshape(-1, among)
        best = np.sort(rivals[np.arange(len(rows)), values[rivals].argmax(1)])
        found = zip(rows, candidates.take(best).records(), values[best], strict=True)
        chosen |= {row: record for row, record, value in found if np.isfinite(value)}
        if len(chosen) == count:
            return Samples.from_records(chosen[row] for row in range(count))
    raise UsageError(
        f"Only {len(chosen)} of {count} texts had a candidate that is scorable and within the "
        "critics' limits. Guide among more."
    )
