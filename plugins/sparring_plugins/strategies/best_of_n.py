"""The control for a search."""

from collections.abc import Mapping
from typing import Any

import sparring
from sparring.kit import Search, SearchOptions


class BestOfN(Search):
    """A control for `genetic`: sample, score, and keep the fittest different texts."""

    class Options(SearchOptions):
        keep: bool = False
        """Begin with the texts of the stage before, if that was a search."""

    options: Options

    @classmethod
    def to_go_on(cls) -> dict[str, Any]:
        return super().to_go_on() | {"keep": True}

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        if self.options.keep and not self.members:
            self.keep_fittest(self.judged(self.inherited(rng.fork("kept")), rng.fork("kept")))
        self.rejudge(rng.fork("members"))
        self.keep_fittest(
            self.judged(self.newcomers(self.options.population, rng), rng.fork("new"))
        )
        return self.figures()

    def finish(self) -> Mapping[str, Any]:
        return {**super().finish(), "is_control": True}
