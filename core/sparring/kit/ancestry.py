"""The members of a population, and where each came from."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sparring.data.samples import Samples
from sparring.data.sentences import join_sentences
from sparring.interfaces.operator import Genome

Details = tuple[str | None, str | None, Mapping[str, Any]]
"""What a text carries: its group, its prompt and its row's other columns."""
NO_DETAILS: Details = (None, None, {})


def details_of(samples: Samples) -> list[Details]:
    return list(zip(samples.groups, samples.prompts, samples.columns, strict=True))


def as_samples(texts: Iterable[tuple[Genome, Details]]) -> Samples:
    return Samples(*zip(*((join_sentences(genome), *rest) for genome, rest in texts), strict=True))


@dataclass(eq=False)
class Individual:
    """A text in a search. It keeps its parents alive, so only winners' ancestors take memory."""

    id: int
    genome: Genome
    made_by: tuple[str, ...]
    parents: tuple[Individual, ...] = ()
    generation: int = 0
    calls: int = 0
    """The stage's critic calls once its batch was scored."""
    value: float = -math.inf
    objectives: tuple[float, ...] | None = None
    details: Details = NO_DETAILS
    """Its group, prompt and columns. A child has those of its first parent."""
    shortfall: float | None = None
    """If critics have limits, how far outside them it is."""

    @property
    def rank(self) -> tuple[float, float]:
        """Lowest for the best: the fittest first, then those that are nearest to the limits."""
        return -self.value, self.shortfall or 0.0

    @property
    def text(self) -> str:
        return join_sentences(self.genome)

    def record(self) -> dict[str, Any]:
        """Its line in ancestry.jsonl."""
        return {
            "id": self.id,
            "generation": self.generation,
            "critic_calls": self.calls,
            "parents": [parent.id for parent in self.parents],
            "made_by": list(self.made_by),
            "fitness": self.value if math.isfinite(self.value) else None,
            "text": self.text,
        }


def with_ancestors(members: Iterable[Individual]) -> list[Individual]:
    """These and all that they descend from, oldest first."""
    found: dict[int, Individual] = {}
    pending = list(members)
    while pending:
        if (each := pending.pop()).id not in found:
            found[each.id] = each
            pending += each.parents
    return [found[number] for number in sorted(found)]


def pack(members: Sequence[Individual]) -> dict[str, Any]:
    """Plain data. A sentence is stored once, however many texts have inherited it."""
    numbers: dict[str, int] = {}
    tree = [
        vars(each)
        | {
            "genome": [numbers.setdefault(sentence, len(numbers)) for sentence in each.genome],
            "parents": [parent.id for parent in each.parents],
        }
        for each in with_ancestors(members)
    ]
    return {"members": [each.id for each in members], "tree": tree, "sentences": list(numbers)}


def unpack(state: Mapping[str, Any]) -> list[Individual]:
    known: dict[int, Individual] = {}
    for each in state["tree"]:
        genome = tuple(state["sentences"][number] for number in each["genome"])
        parents = tuple(known[number] for number in each["parents"])
        known[each["id"]] = Individual(**each | {"genome": genome, "parents": parents})
    return [known[number] for number in state["members"]]
