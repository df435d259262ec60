"""A conformance kit: named checks that a component keeps its interface's promises.

@pytest.mark.parametrize("check", conformance("critics", "rhyme"), ids=str)
def test_rhyme(check):
    check()
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.errors import UsageError, suggest
from sparring.testing.checks import CHECKS
from sparring.testing.trial import ConformanceError, Trial

__all__ = ["Check", "ConformanceError", "conformance"]


@dataclass(frozen=True)
class Check:
    """Call it. It raises `ConformanceError` if the rule is broken."""

    rule: Callable[[Trial], None]
    trial: Callable[[Path], Trial]

    def __str__(self) -> str:
        return self.rule.__name__

    def __call__(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.rule(self.trial(Path(folder)))


def conformance(
    kind: str,
    choice: str | Mapping[str, Any],
    *,
    overrides: Mapping[str, Any] | None = None,
    plugins: Iterable[Any] = (),
) -> list[Check]:
    """The checks for one component, given as a recipe would: a name, or a mapping with `use`.

    They put it in a tiny recipe with labelled English sentences. `overrides` changes that recipe,
    such as to give other `data`. `plugins` holds any that are not installed.
    """
    if kind not in CHECKS:
        raise UsageError(f"There are no checks for {kind!r}. {suggest(kind, CHECKS)}")
    given = list(plugins)
    return [
        Check(rule, lambda folder: Trial(kind, choice, overrides or {}, given, folder))
        for rule in CHECKS[kind]
    ]
