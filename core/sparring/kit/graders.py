"""What critics that learn from labels share: scaling per group, calibration and kappa."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sparring.data.dataset import Dataset
from sparring.data.examples import Example
from sparring.data.samples import Samples
from sparring.errors import UsageError
from sparring.interfaces.critic import Critic
from sparring.interfaces.mix import Mix
from sparring.interfaces.options import Options
from sparring.interfaces.streams import Stream
from sparring.kit.ridge import GroupRidge, length_features, rows_by_group
from sparring.kit.words import loose_name

Numbers = NDArray[np.float64]
LEAST_HELD_OUT = 20
LEAST_TEXTS_FOR_A_SCALE = 30


class GraderOptions(Options):
    """The options of a `Grader`."""

    calibrate: bool = True
    """Give each group's scores the mean and spread of its validation labels. Uncalibrated scores
    huddle near the mean, which costs kappa."""
    max_label: float | None = None
    """Count any higher label as this."""


def kappa(labels: Numbers, scores: Numbers) -> float | None:
    """Quadratic weighted kappa, or None where it is undefined. Both are on the labels' scale."""
    chance = labels.var() + scores.var() + (labels.mean() - scores.mean()) ** 2
    return float(1 - np.mean((labels - scores) ** 2) / chance) if chance > 1e-12 else None


def on_steps(scores: Numbers, labels: Numbers) -> Numbers:
    """Scores as a rater could have given them: within the labels' range, and on their steps."""
    values = np.unique(labels)
    scores, step = scores.clip(values[0], values[-1]), np.diff(values).min(initial=np.inf)
    if not np.isfinite(step):
        return scores
    # Thirds are typed as 0.33, so a label need only be near its step.
    step = (values[-1] - values[0]) / round((values[-1] - values[0]) / step)
    places = (values - values[0]) / step
    if abs(places - places.round()).max() > 0.05:
        return scores.round() if (values == values.round()).all() else scores
    stepped: Numbers = values[0] + ((scores - values[0]) / step).round() * step
    return stepped


class Grader(Critic):
    """Learns labels scaled from 0 to 1 in each group, and scores in the labels' own units.

    Small groups share a scale. Where there are several, a text that names none gets that scale,
    or else the mean of their ranges.
    """

    options: GraderOptions
    saved: ClassVar[tuple[str, ...]] = ("ranges", "calibration", "agreement")

    @classmethod
    def check(cls, options: Any, mix: Mix) -> None:
        if not mix.data.component.has_labels(mix.data.options):
            raise UsageError(
                "learns from labels, and this data has none. Name a column of numbers, as in "
                "data.label=score, or give the critic its own `data`."
            )

    @abstractmethod
    def learn(
        self,
        train: tuple[Samples, Numbers],
        valid: tuple[Samples, Numbers],
        rng: Stream,
    ) -> Numbers:
        """Learn texts with their scaled labels, and return predictions for the validation texts."""

    @abstractmethod
    def predict(self, samples: Samples) -> Numbers:
        """Scaled labels, before calibration."""

    def fit(self, data: Dataset, rng: Stream) -> None:
        texts = {split: data.whole(split) for split in ("train", "valid", "test")}
        labels = {split: self._labels(data.corpus[split]) for split in texts}
        self.ranges: dict[str | None, tuple[float, float]] = {}
        known = {split: rows_by_group(texts[split].groups) for split in texts}
        large = {
            g: rows for g, rows in known["train"].items() if len(rows) >= LEAST_TEXTS_FOR_A_SCALE
        }
        small = [rows for group, rows in known["train"].items() if group not in large]
        shared = labels["train"][np.concatenate(small)] if small else labels["train"]
        shared = shared if len(shared) >= LEAST_TEXTS_FOR_A_SCALE else labels["train"]
        steps = {}
        for group in dict.fromkeys(group for each in known.values() for group in each):
            own = labels["train"][large[group]] if group in large else shared
            self.ranges[group], steps[group] = (own.min(), own.max()), own
        if len(small) > 1:  # a group that it has never seen can then be taken for another small one
            self.ranges.setdefault(None, (shared.min(), shared.max()))
        train, valid = ((texts[s], self._scaled(labels[s], texts[s])) for s in ("train", "valid"))
        raw = {"valid": self.learn(train, valid, rng)}
        raw |= {"test": self.predict(texts["test"])} if len(texts["test"]) else {}
        self.calibration = self._calibration(raw["valid"], *valid)

        sizes = {split: length_features(texts[split].texts)[:, :2] for split in texts}
        by_length = GroupRidge()
        by_length.fit(
            (sizes["train"], train[0].groups, train[1]), (sizes["valid"], valid[0].groups, valid[1])
        )
        plain = {split: by_length.predict(sizes[split], texts[split].groups) for split in raw}
        self.agreement: dict[str, Any] = {}
        for name, predictions in (("qwk", raw), ("length_alone_qwk", plain)):
            calibration = self._calibration(predictions["valid"], *valid)
            for split, each in predictions.items():
                scores = self._graded(each, texts[split].groups, calibration)
                key = name if split == "valid" else f"test/{name}"
                self.agreement |= self._kappas(key, labels[split], scores, texts[split], steps)

    def score(self, samples: Samples) -> list[float | None]:
        groups = self._known_groups(samples)
        rows = [row for row, group in enumerate(groups) if not isinstance(group, KeyError)]
        known = Samples(samples.texts, groups, samples.prompts, samples.columns).take(rows)
        if not rows:
            return [None] * len(samples)
        scores = self._graded(self.predict(known), known.groups, self.calibration).tolist()
        return list(map(dict(zip(rows, scores, strict=True)).get, range(len(samples))))

    def remarks(self, samples: Samples) -> list[str | None]:
        return [
            each.args[0] if isinstance(each, KeyError) else None
            for each in self._known_groups(samples)
        ]

    def _known_groups(self, samples: Samples) -> list[Any]:
        """Each text's group as training spelled it, or a `KeyError` if it has no scale."""
        if len(self.ranges) == 1:
            return [*self.ranges] * len(samples)
        found: dict[str | None, Any] = {group: group for group in (None, *self.ranges)}
        for group in set(samples.groups) - found.keys():
            spellings = {loose_name(each): each for each in self.ranges if each is not None}
            unknown = (
                None if None in self.ranges else KeyError(f"it has never seen the group {group!r}")
            )
            found[group] = spellings.get(loose_name(str(group)), unknown)
        return [found[group] for group in samples.groups]

    def describe(self) -> dict[str, Any]:
        valid, test = self.agreement["qwk"], self.agreement.get("test/qwk")
        if valid is None:
            return self.agreement
        note = f"Its mean kappa (QWK) with the labels is {valid:.3f} on validation texts"
        return self.agreement | {
            "note": note + ("." if test is None else f", {test:.3f} on test texts.")
        }

    def _labels(self, examples: Sequence[Example]) -> Numbers:
        labels = np.array([each.label for each in examples], dtype=np.float64)
        if np.isnan(labels).any():
            raise UsageError("A grader learns from labels, and some texts have none.")
        return labels if self.options.max_label is None else labels.clip(max=self.options.max_label)

    def _scaled(self, labels: Numbers, texts: Samples) -> Numbers:
        low, high = np.array([self.ranges[group] for group in texts.groups]).T
        scaled: Numbers = np.where(high > low, (labels - low) / np.maximum(high - low, 1e-12), 0.5)
        return scaled

    def _calibration(
        self, raw: Numbers, texts: Samples, targets: Numbers
    ) -> dict[str | None, tuple[float, float]]:
        """A slope and an offset for each group. Those with few validation texts share them."""
        lines: dict[str | None, tuple[float, float]] = {}
        for groups, rows in _pooled(texts.groups):
            if self.options.calibrate and len(rows) >= LEAST_HELD_OUT and raw[rows].std() > 1e-9:
                slope = targets[rows].std() / raw[rows].std()
                line = (slope, targets[rows].mean() - slope * raw[rows].mean())
                lines |= dict.fromkeys(
                    groups if len(groups) == 1 else self.ranges.keys() - lines.keys(), line
                )
        return {group: lines[group] for group in self.ranges if group in lines}

    def _graded(
        self,
        raw: Numbers,
        groups: Sequence[str | None],
        calibration: dict[str | None, tuple[float, float]],
    ) -> Numbers:
        slope, offset = np.array([calibration.get(group, (1.0, 0.0)) for group in groups]).T
        usual = tuple(np.mean(list(self.ranges.values()), axis=0))
        low, high = np.array([self.ranges.get(group, usual) for group in groups]).T
        scores: Numbers = low + (slope * raw + offset) * (high - low)
        return scores

    def _kappas(
        self,
        key: str,
        labels: Numbers,
        scores: Numbers,
        texts: Samples,
        steps: Mapping[Any, Numbers],
    ) -> dict[str, Any]:
        """The mean over groups. Those with too few texts for a kappa count as one."""
        scores = scores.copy()
        for group, rows in rows_by_group(texts.groups).items():
            scores[rows] = on_steps(scores[rows], steps[group])
        labels, scores = self._scaled(labels, texts), self._scaled(scores, texts)
        each = {
            str(groups[0]) if len(groups) == 1 else "the small groups": kappa(
                labels[rows], scores[rows]
            )
            for groups, rows in _pooled(texts.groups)
        }
        defined = [value for value in each.values() if value is not None]
        mean = {key: float(np.mean(defined)) if defined else None}
        return mean | ({f"{key}_by_group": each} if len(self.ranges) > 1 else {})


def _pooled(groups: Sequence[str | None]) -> list[tuple[list[str | None], NDArray[np.int64]]]:
    """Each large group with its rows, then all the small ones together."""
    rows = rows_by_group(groups)
    small = [group for group, each in rows.items() if len(each) < LEAST_HELD_OUT]
    pools = [([group], each) for group, each in rows.items() if len(each) >= LEAST_HELD_OUT]
    return [*pools, (small, np.concatenate([rows[group] for group in small]))] if small else pools


class FeatureGrader(Grader):
    """A ridge regression per group, on a subclass's features and, if wanted, on length."""

    saved: ClassVar[tuple[str, ...]] = (*Grader.saved, "heads")
    options: Any

    def setup(self) -> None:
        self.heads = GroupRidge()

    @abstractmethod
    def features(self, samples: Samples, *, fitting: bool) -> Any:
        """A row of about unit length for each text. `fitting` is true for the training texts."""

    def learn(
        self,
        train: tuple[Samples, Numbers],
        valid: tuple[Samples, Numbers],
        rng: Stream,
    ) -> Numbers:
        known, held_out = self._inputs(train[0], fitting=True), self._inputs(valid[0])
        self.heads.fit((known, train[0].groups, train[1]), (held_out, valid[0].groups, valid[1]))
        return self.heads.predict(held_out, valid[0].groups)

    def predict(self, samples: Samples) -> Numbers:
        return self.heads.predict(self._inputs(samples), samples.groups)

    def _inputs(self, samples: Samples, fitting: bool = False) -> Any:
        from scipy import sparse

        features = self.features(samples, fitting=fitting)
        if not self.options.length:
            return features
        parts = [features, length_features(samples.texts)]
        return sparse.hstack(parts, "csr") if sparse.issparse(features) else np.hstack(parts)
