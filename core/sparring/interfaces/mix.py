"""What a component is shown when it checks that it can work with the others."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sparring.errors import UsageError
from sparring.interfaces.hooks import KINDS
from sparring.interfaces.options import Choice


@dataclass(frozen=True)
class Mix:
    """The choices in force where a component is used."""

    data: Choice
    generator: Choice
    critics: Mapping[str, Choice]
    """The critics that steer: held-out ones are not here."""
    fitness: Choice
    registry: Any
    """The run's `Registry`."""
    batch_size: int | None = None
    """The stage's, when a strategy or its parts are checked."""
    steps: int | None = None
    """The stage's, likewise, if its recipe gives a number."""
    earlier: tuple[Choice, ...] = ()
    """The strategies of the stages before it."""

    @property
    def fitness_varies(self) -> bool:
        return bool(self.fitness.component.varies(self.fitness.options))

    def require(self, kind: str, ability: type[Any]) -> None:
        """Refuse unless the generator or the data source has `ability`, and say what has."""
        choice = {"generators": self.generator, "data": self.data}[kind]
        if not issubclass(choice.component, ability):
            entries = self.registry.names(kind).items()
            able = ", ".join(name for name, entry in entries if issubclass(entry.value, ability))
            missing = [n for n in dir(ability) if n[0] != "_" and not hasattr(choice.component, n)]
            raise UsageError(
                f"needs a {KINDS[kind][0]} that is `{ability.__name__}`, and {choice.name!r} has "
                f"no {', '.join(missing) or 'such base class'}. These would work: "
                f"{able or 'none that is installed'}."
            )

    def require_texts(self) -> None:
        """Refuse data that has only prompts."""
        if not self.data.component.has_texts(self.data.options):
            raise UsageError("needs real texts, and this data has only prompts.")

    def check(self, choice: Choice) -> None:
        """Let a component check this mix, and put its place in the recipe on any complaint."""
        try:
            if choice.component.needs_texts:
                self.require_texts()
            choice.component.check(choice.options, self)
        except UsageError as error:
            raise UsageError(f"{choice.where}: {choice.name} {error}") from None
