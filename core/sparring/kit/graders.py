"""What critics that learn from labels share: scaling per group, calibration and kappa."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sparring.data.dataset import Dataset
from sparring.data.examples import Example
from sparring.data.samples import Samples
from sparring.errors import UsageError, suggest
from sparring.interfaces.critic import Critic
from sparring.interfaces.mix import Mix
from sparring.interfaces.options import Options
from sparring.interfaces.streams import Stream
from sparring.kit.ridge import GroupRidge, length_features, rows_by_group

Numbers = NDArray[np.float64]
LEAST_TEXTS_TO_CALIBRATE = 20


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


class Grader(Critic):
    """Learns labels scaled from 0 to 1 in each group, and scores in the labels' own units.

    Where there are several groups, a text that names none gets the mean of their ranges.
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
        for split in texts:  # a group too small to have a training text takes a held-out range
            for group, rows in rows_by_group(texts[split].groups).items():
                self.ranges.setdefault(
                    group, (labels[split][rows].min(), labels[split][rows].max())
                )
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
                self.agreement |= self._kappas(key, labels[split], scores, texts[split].groups)

    def score(self, samples: Samples) -> Numbers:
        known = [group for group in self.ranges if group is not None]
        if len(self.ranges) > 1 and (new := set(samples.groups) - {None, *known}):
            group = min(map(str, new))
            advice = suggest(str(group), known[:50])
            raise UsageError(f"The grader has never seen the group {group!r}. {advice}")
        if len(self.ranges) == 1:
            groups = [*self.ranges] * len(samples)
            samples = Samples(samples.texts, groups, samples.prompts, samples.columns)
        return self._graded(self.predict(samples), samples.groups, self.calibration)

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
        """A slope and an offset for each group that has enough validation texts."""
        lines = {}
        for group, rows in rows_by_group(texts.groups).items():
            enough = len(rows) >= LEAST_TEXTS_TO_CALIBRATE and raw[rows].std() > 1e-9
            if enough and self.options.calibrate:
                slope = targets[rows].std() / raw[rows].std()
                lines[group] = (slope, targets[rows].mean() - slope * raw[rows].mean())
        return lines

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
        self, key: str, labels: Numbers, scores: Numbers, groups: Sequence[str | None]
    ) -> dict[str, Any]:
        scores = scores.round() if (labels == labels.round()).all() else scores
        each = {
            str(group): kappa(labels[rows], scores[rows].clip(*self.ranges[group]))
            for group, rows in rows_by_group(groups).items()
        }
        defined = [value for value in each.values() if value is not None]
        mean = {key: float(np.mean(defined)) if defined else None}
        return mean | ({f"{key}_by_group": each} if len(self.ranges) > 1 else {})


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
