"""Ends every run with a verdict and a page."""

from collections.abc import Mapping
from itertools import accumulate, takewhile
from typing import Any

import sparring
from sparring.kit import Originals
from sparring_plugins.tools.report.findings import best_stage, findings
from sparring_plugins.tools.report.meanings import key_figures
from sparring_plugins.tools.report.runs import best_of, page
from sparring_plugins.tools.report.verdict import verdict, verdict_of

CHARACTERS_SEARCHED = 20_000_000
CHARACTERS_KEPT = 600


class Report(sparring.Observer):
    """Puts the verdict and its findings in summary.json, and writes report.html."""

    class Options(sparring.Options):
        enabled: bool = True
        """Set it to false for neither."""
        nearest: bool = True
        """Keep the beginning of the training text that is nearest to each of the best texts."""

    by_default = True

    def annotate(self, stage: sparring.Stage, records: list[dict[str, Any]]) -> None:
        if self.options.enabled and self.options.nearest:
            index = stage.data.derived("training index", lambda: _index(stage.data))
            for record in best_of(records, bool(stage.strategy and stage.strategy.searches)):
                text, overlap = index.nearest(record["text"])
                cut = text[:CHARACTERS_KEPT] + " […]" * (len(text) > CHARACTERS_KEPT)
                record["nearest"] = {"text": cut, "overlap": overlap} if overlap else None

    def conclude(self, run: sparring.Run) -> Mapping[str, Any]:
        if not self.options.enabled:
            return {}
        sparring.write_file(run.path / "report.html", page([run]))
        found = findings(run.summary, run.log())
        return {
            "verdict": verdict_of(run),
            "brief": verdict(run.summary, run.records("alarms"), run.log(), brief=True),
            "key_figures": key_figures(run.table()),
            "findings": [each.as_data() for each in found],
            "best_stage": best_stage(run.summary, found),
        }


def _index(data: sparring.Dataset) -> Originals:
    sizes = accumulate(len(each.text) for each in data.corpus.train)
    count = sum(1 for _ in takewhile(lambda total: total <= CHARACTERS_SEARCHED, sizes))
    return Originals([each.text for each in data.corpus.train[:count]])
