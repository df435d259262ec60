"""The control for a search."""

from collections.abc import Mapping
from typing import Any

import sparring
from sparring.kit import Search


class BestOfN(Search):
    """A control for `genetic`: sample, score, and keep the fittest different texts."""

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        self.rejudge(rng.fork("members"))
        self.keep_fittest(
            self.judged(self.newcomers(self.options.population, rng), rng.fork("new"))
        )
        return self.figures()

    def finish(self) -> Mapping[str, Any]:
        return {**super().finish(), "is_control": True}
