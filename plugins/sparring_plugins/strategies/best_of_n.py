"""The control for a search."""

from collections.abc import Mapping

import sparring
from sparring_plugins.strategies.search import Search, SearchOptions


class BestOfN(Search):
    """A control for `genetic`: sample, score, and keep the fittest different texts."""

    Options = SearchOptions
    default_limit = {"steps": 30}

    def step(self, rng: sparring.Stream) -> Mapping[str, float]:
        self.rejudge(rng.fork("members"))
        new = self.judged(self.newcomers(self.options.population, rng), rng.fork("new"))
        distinct = {each.text: each for each in new + self.members}.values()
        self.members = sorted(distinct, key=lambda each: -each.value)[: self.options.population]
        return self.figures()
