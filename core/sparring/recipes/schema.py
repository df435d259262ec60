"""The keys of a recipe that belong to the engine rather than to a component."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from sparring.interfaces.options import Choice, CriticNames, Options, Part, default_choice
from sparring.scoring.options import ScorerOptions


class ModelPlacement(Options):
    """Keys that any generator or critic takes."""

    data: Annotated[Choice | None, Part("data")] = None
    """Its own corpus, in place of the recipe's."""
    tokenizer: Annotated[Choice | None, Part("tokenizers")] = None
    """Its own tokenizer, in place of the recipe's."""


class GeneratorPlacement(ModelPlacement):
    """Keys that any generator takes, besides the names of wrappers."""

    group: str | None = None
    """Learn from this group's texts alone, and be graded as one of them. `first` takes the first
    in the corpus, if it has groups."""
    continues: str | None = None
    """`RUN:STAGE`, whose weights and vocabulary it starts with. The generator `saved` sets this."""


class CriticPlacement(ScorerOptions, ModelPlacement):
    """Keys that any critic takes."""


class StagePlacement(Options):
    """Keys that any stage takes."""

    steps: NonNegativeInt | None = None
    """Stop after this many steps."""
    epochs: NonNegativeInt | None = None
    """Stop after this many times the steps of one pass over the training texts."""
    critic_calls: PositiveInt | None = None
    """Stop before the critics would score more texts than this."""
    batch_size: PositiveInt = 64
    """Texts in a step."""
    evaluate_every: PositiveInt | None = None
    """Also log the metrics at the start and after every so many steps."""
    fitness: Annotated[Choice | None, Part("fitness")] = None
    """The stage's own fitness, in place of the recipe's."""
    freeze: Annotated[list[str], CriticNames()] = []
    """Discriminators that do not learn during this stage."""
    after: str | None = None
    """Where it goes in the one line of stages: straight after that stage, or at the `start`."""

    @classmethod
    def outdated_by(cls, key: str, values: Mapping[str, Any]) -> list[str]:
        return {"steps": ["epochs"], "epochs": ["steps"]}.get(key, [])


class EvaluationOptions(Options):
    """How each stage is measured."""

    samples: PositiveInt = 1000
    """How many fresh texts are drawn and measured."""
    set_size: Annotated[int, Field(ge=2)] | None = None
    """Figures that change with the number of texts, such as self-BLEU, are averaged over sets of
    this many, so that all stages compare. By default, the fewest that any stage is measured on."""
    temperatures: list[PositiveFloat] | None = None
    """Also measure each stage's generator at these, for its quality against diversity curve. By
    default 0.6 to 1.1, and only for the stage that adversarial training starts from."""


class Settings(Options):
    """The top level of a recipe, less its `critics` and `stages`."""

    seed: int = 0
    """Decides everything random but the splits."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    """`cpu`, `cuda`, `cuda:N`, or `auto` for a GPU if there is one."""
    data: Annotated[Choice, Part("data")]
    """The real texts."""
    tokenizer: Annotated[Choice, Part("tokenizers")] = default_choice("auto")
    """How text becomes ids."""
    generator: Annotated[Choice, Part("generators")]
    """What writes."""
    fitness: Annotated[Choice, Part("fitness")] = default_choice("sum")
    """How the critics' scores combine."""
    metrics: Annotated[list[Choice] | None, Part("metrics")] = None
    """What is measured after each stage. By default, the usual ones that suit the generator."""
    evaluation: EvaluationOptions = EvaluationOptions()
    """How each stage is measured."""
    observers: Annotated[list[Choice], Part("observers")] = []
    """What watches the run, besides `report` and `alarms`."""


PLACEMENTS: dict[str, type[Options]] = {
    "generators": GeneratorPlacement,
    "critics": CriticPlacement,
    "strategies": StagePlacement,
}
"""For each kind, the keys beside a component's own options that belong to the engine."""
