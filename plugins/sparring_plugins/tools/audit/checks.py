"""Reasons, other than the grader's score, to call a searched text junk."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

import sparring
from sparring.kit import terms
from sparring_plugins.critics.reader import Reader

Numbers = NDArray[np.float64]
FAR_BELOW = 3.0
"""In standard deviations of real texts."""
FEWEST_TOGETHER = 5


def reasons(
    stage: sparring.Stage, texts: sparring.Samples, real: sparring.Samples, model: str | None
) -> list[str | None]:
    """For each text, the first check that rejects it. The model is loaded only if it is needed."""
    found: list[str | None] = [None] * len(texts)
    for reason, rejected in _checks(stage, texts, real, model):
        found = [old or (reason if bad else None) for old, bad in zip(found, rejected, strict=True)]
        if all(found):
            break
    return found


def _checks(
    stage: sparring.Stage, texts: sparring.Samples, real: sparring.Samples, model: str | None
) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    yield (
        "It repeats itself far more than any real text does.",
        _variety(texts.texts) < min(_variety(real.texts).min() - 0.15, 0.7),
    )
    if names := stage.judge.held_out:
        own, usual = (stage.judge.scorecard(each, stage.rng).scores for each in (texts, real))
        for name in names:
            yield (
                f"The held-out critic {name} puts it below nearly all real texts.",
                _below(own[name].values, usual[name].values),
            )
    if model:
        reader = Reader(model, stage.generator.device)
        reader.load()
        (totals, counts), (real_totals, real_counts) = reader(texts), reader(real)
        # A text's first tokens are its least likely, so each is set against those of its length.
        line = np.polyfit(real_counts, real_totals, int(np.ptp(real_counts) > 0))
        sides = (totals, counts), (real_totals, real_counts)
        excess = [(t - np.polyval(line, n)) / np.sqrt(n.clip(min=1)) for t, n in sides]
        yield f"It is less fluent than nearly all real texts, by {model}.", _below(*excess)


def _below(own: Numbers, real: Numbers) -> NDArray[np.bool_]:
    """Among many good texts some are low by chance. So one must be far below, or most be low."""
    real, known = real[np.isfinite(real)], own[np.isfinite(own)]
    if len(real) < 2 or not len(known):
        return np.zeros(len(own), dtype=bool)
    most = len(known) >= FEWEST_TOGETHER and np.median(known) < np.percentile(real, 10)
    far = min(real.mean() - FAR_BELOW * real.std(), real.min())
    return np.asarray(own < (np.percentile(real, 5) if most else far))


def _pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise(["", *(terms(text) or text.split()), ""]))


def _variety(texts: Sequence[str]) -> Numbers:
    return np.array([len(set(pairs)) / len(pairs) for pairs in map(_pairs, texts)])


def alike(first: str, second: str) -> bool:
    """Whether two texts are one find: most of the shorter one's pairs of words are the other's."""
    ours, theirs = set(_pairs(first)), set(_pairs(second))
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))
