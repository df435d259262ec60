"""Keeps the errors that a grader raised during a stage."""

from typing import Any

import sparring

EXAMPLES_KEPT = 3


class Faults(sparring.Observer):
    """For `audit`: writes a few texts that a critic failed on to faults.jsonl, after each stage."""

    def annotate(self, stage: sparring.Stage, records: list[dict[str, Any]]) -> None:
        for seat in stage.judge.seats.values():
            examples = list(seat.faults.items())[:EXAMPLES_KEPT]
            stage.record("faults", ({"text": text, "error": error} for text, error in examples))
            seat.faults.clear()
