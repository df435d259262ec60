"""Keeps the errors that a grader raised during a stage."""

from typing import Any

import sparring


class Faults(sparring.Observer):
    """For `audit`: writes the texts that a critic failed on to faults.jsonl, after each stage."""

    saved = ("errors",)

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        self.errors: dict[str, str] = {}

    def critic_failed(self, critic: str, text: str, error: str) -> None:
        self.errors[text] = error

    def annotate(self, stage: sparring.Stage, records: list[dict[str, Any]]) -> None:
        stage.record("faults", ({"text": t, "error": error} for t, error in self.errors.items()))
        self.errors = {}
