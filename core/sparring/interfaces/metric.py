"""Metrics: they measure and never steer."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from sparring.interfaces.component import Component

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sparring.data.dataset import Dataset
    from sparring.data.samples import Samples
    from sparring.interfaces.streams import Stream


class Estimate(float):
    """A figure with its standard error over the samples, which verdicts use."""

    error: float

    def __new__(cls, value: float, error: float) -> Estimate:
        estimate = super().__new__(cls, value)
        estimate.error = float(error)
        return estimate

    @classmethod
    def mean_of(cls, values: NDArray[Any]) -> Estimate:
        """The mean of independent values."""
        spread = values.std(ddof=1) if len(values) > 1 else math.inf
        return cls(values.mean(), spread / math.sqrt(len(values)))


@dataclass(frozen=True)
class Evidence:
    """What a metric may look at."""

    samples: Samples
    """A search's population, or else fresh samples."""
    generator: Any
    data: Dataset
    split: str
    """The held-out split to compare with: `valid` or `test`."""
    temperature: float
    """The temperature at which the generator is being measured."""
    rng: Stream


class Metric(Component, ABC):
    """Gives named figures for a stage."""

    by_default: ClassVar[bool] = False
    """Whether a recipe that lists no metrics gets this one, where its `check` passes."""
    uses_held_out: ClassVar[bool] = False
    """Whether it reads `Evidence.split`. If so, it is also measured as `test/...` at the end."""

    of_generator: ClassVar[bool] = False
    """Whether it measures the generator and not the samples. A search then has no such figure."""
    depends_on_count: ClassVar[bool] = False
    """Whether it changes with the number of samples. It is then averaged over sets of one size."""

    @abstractmethod
    def measure(self, evidence: Evidence) -> Mapping[str, float]:
        """Figures by name. Leave out any that is undefined for this evidence."""
