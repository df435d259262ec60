"""Ridge regression with a head for each group, saved as plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring.kit.words import terms

Groups = Sequence[str | None]
Labelled = tuple[Any, Groups, NDArray[np.float64]]
"""Features, dense or sparse, with each row's group and target."""

PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
LEAST_TEXTS_FOR_A_HEAD = 50


def rows_by_group(groups: Groups) -> dict[str | None, NDArray[np.int64]]:
    rows: dict[str | None, list[int]] = {}
    for row, group in enumerate(groups):
        rows.setdefault(group, []).append(row)
    return {group: np.array(each) for group, each in rows.items()}


def length_features(texts: Sequence[str]) -> NDArray[np.float64]:
    """Two measures of the count of words, then of different words, long words and characters."""
    counts = np.array(
        [
            (
                len(words),
                len(set(words)),
                sum(len(word) > 6 for word in words),
                sum(map(len, words)),
            )
            for words in map(terms, texts)
        ],
        dtype=np.float64,
    ).reshape(-1, 4)
    return np.hstack([np.sqrt(counts[:, :1]) / 4, np.log1p(counts), np.sqrt(counts[:, 1:3]) / 4])


class GroupRidge:
    """Small groups, and texts with no group, get the head that is fitted to all groups at once."""

    def __init__(self) -> None:
        self.heads: dict[str | None, tuple[NDArray[np.float64], float]] = {}

    def fit(self, train: Labelled, valid: Labelled) -> None:
        """Each head takes the penalty whose predictions follow the validation targets best."""
        self.heads = {None: _head(train[0], train[2], valid[0], valid[2])}
        known, held_out = rows_by_group(train[1]), rows_by_group(valid[1])
        for group, rows in known.items():
            large = len(rows) >= LEAST_TEXTS_FOR_A_HEAD and group in held_out
            if large and group is not None and len(known) > 1:
                checks = held_out[group]
                self.heads[group] = _head(
                    train[0][rows], train[2][rows], valid[0][checks], valid[2][checks]
                )

    def predict(self, features: Any, groups: Groups) -> NDArray[np.float64]:
        predictions = np.empty(len(groups))
        for group, rows in rows_by_group(groups).items():
            weights, offset = self.heads.get(group, self.heads[None])
            predictions[rows] = features[rows] @ weights + offset
        return predictions

    def state_dict(self) -> dict[str, Any]:
        return {"heads": self.heads}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.heads = state["heads"]


def _head(x: Any, y: Any, valid_x: Any, valid_y: Any) -> tuple[NDArray[np.float64], float]:
    from sklearn.linear_model import Ridge

    # One column of targets for each penalty lets a dense solver share its factorisation.
    model = Ridge(np.array(PENALTIES), tol=1e-6).fit(x, np.tile(y[:, None], len(PENALTIES)))
    best = int(((model.predict(valid_x) - valid_y[:, None]) ** 2).mean(0).argmin())
    return model.coef_[best].astype(np.float64), float(model.intercept_[best])
