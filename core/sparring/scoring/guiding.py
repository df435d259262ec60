"""Guided sampling: each text is the fittest of a few."""

import numpy as np

from sparring.errors import UsageError
from sparring.interfaces.streams import Stream
from sparring.scoring.judge import StageJudge
from sparring.scoring.scorer import Writer

ATTEMPTS = 10


def fittest(judge: StageJudge, write: Writer, count: int, among: int, rng: Stream) -> list[str]:
    """Where no candidate is scorable and within the limits, others are drawn."""
    steering = [judge.scorers[name] for name in judge.steering]
    if not steering or not all(each.real_scale for each in steering):
        raise UsageError(
            "No critic steers in this stage, or one is not fitted yet, so none can guide."
        )
    texts: list[str] = []
    for attempt in map(rng.fork, range(ATTEMPTS)):
        candidates = write((count - len(texts)) * among, attempt)
        values = judge(candidates, attempt, remember=False).value
        rows = values.reshape(-1, among).argmax(1) + np.arange(0, len(values), among)
        texts += candidates.take(rows[np.isfinite(values[rows])]).texts
        if len(texts) == count:
            return texts
    raise UsageError(
        f"Only {len(texts)} of {count} texts had a candidate that is scorable and within the "
        "critics' limits. Guide among more."
    )
