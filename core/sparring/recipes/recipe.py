"""A whole recipe, validated."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from sparring.errors import UsageError, suggest
from sparring.interfaces.mix import Mix
from sparring.interfaces.options import Choice, FolderOrName, as_data, find
from sparring.kit.input_file import InputFile
from sparring.recipes.binding import Binder, mapping, mistake
from sparring.recipes.nodes import Node, from_data
from sparring.recipes.registry import Plugin, Registry
from sparring.recipes.schema import ModelPlacement, Settings, StagePlacement
from sparring.recipes.stages import named, unroll


@dataclass(frozen=True)
class ModelSpec:
    """A generator or critic with the data and tokenizer that it ends up with."""

    choice: Choice
    data: Choice
    tokenizer: Choice

    @property
    def keys(self) -> Any:
        """The engine's keys for it, such as a critic's `held_out`."""
        return self.choice.placement


@dataclass(frozen=True)
class StagePlan:
    """One stage, with the recipe's defaults applied."""

    name: str
    strategy: Choice
    settings: StagePlacement
    fitness: Choice

    def too_few_calls(self, needed: str) -> UsageError:
        return UsageError(
            f"{self.strategy.where}: one step takes {needed} critic calls, so `critic_calls: "
            f"{self.settings.critic_calls}` allows none. Raise it, or make a step smaller."
        )


@dataclass(frozen=True)
class Recipe:
    """Everything that a run will do, with every name resolved and every default filled in."""

    settings: Settings
    generator: ModelSpec
    critics: Mapping[str, ModelSpec]
    stages: tuple[StagePlan, ...]
    metrics: tuple[Choice, ...]
    plugins: Mapping[Plugin, list[str]]

    def as_data(self) -> dict[str, Any]:
        critics = {name: spec.choice for name, spec in self.critics.items()}
        stages = {
            stage.name: replace(stage.strategy, placement=stage.settings) for stage in self.stages
        }
        parts = {"critics": critics, "stages": stages, "metrics": self.metrics}
        return dict(as_data(self.settings) | as_data(parts))

    def as_yaml(self) -> str:
        return yaml.dump(self.as_data(), Dumper=_Dumper, sort_keys=False, allow_unicode=True)

    def choices(self) -> list[Choice]:
        """Every component that the run builds."""
        specs = [self.generator, *self.critics.values()]
        models = [(replace(c.choice, placement=None), c.data, c.tokenizer) for c in specs]
        stages = [(stage.strategy, stage.fitness) for stage in self.stages]
        return list(find([models, stages, self.metrics, self.settings.observers], Choice))

    def files(self) -> list[InputFile]:
        """The files and folders that the run reads."""
        files = list(find(self.choices(), InputFile))
        for choice in self.choices():
            for key, field in type(choice.options).model_fields.items():
                value = getattr(choice.options, key)
                if FolderOrName() in field.metadata and value and Path(value).is_absolute():
                    files.append(InputFile(path=Path(value)))
        return list({file.path: file for file in files}.values())

    def missing_files(self) -> list[InputFile]:
        return [file for file in self.files() if not file.present()]

    @property
    def models(self) -> dict[str, ModelSpec]:
        """The generator and the critics, by their names in a checkpoint."""
        return {"generator": self.generator} | {f"critic-{n}": c for n, c in self.critics.items()}

    @property
    def set_size(self) -> int:
        """The number of texts in which every stage's variety is measured."""
        evaluation = self.settings.evaluation
        sizes = (s.strategy.component.population_size(s.strategy.options) for s in self.stages)
        return evaluation.set_size or min([evaluation.samples, *filter(None, sizes)])

    @property
    def baseline(self) -> str | None:
        """The stage before the first that asks a critic, if a later one changes the generator."""
        kinds = [stage.strategy.component for stage in self.stages]
        first = next((place for place, kind in enumerate(kinds) if kind.uses_critics), 0)
        trains = any(not kind.searches for kind in kinds[first:])
        return self.stages[first - 1].name if first and trains else None


class _Dumper(yaml.SafeDumper):
    """Also quotes text that only YAML 1.2 would read as a number, such as 1e3."""


_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, style="'" if text[:1] in "+-.0123456789" else None
    ),
)


def resolve(tree: Node, registry: Registry) -> Recipe:
    """Validate an assembled recipe, and refuse a mix that cannot work."""
    entries = mapping(tree, ())
    critic_nodes = entries.pop("critics", None)
    critics = named(critic_nodes, ("critics",))
    binder = Binder(registry, critics, _removed(critic_nodes))
    stage_nodes = entries.pop("stages", Node(None, tree.origin))
    settings = binder.bind(
        Settings, Node(entries, tree.origin), (), ["critics", "stages", "extends"]
    )

    chosen = settings.generator
    if other := chosen.component.stands_for(chosen.options, registry):
        keys = {key: value for key, value in as_data(chosen.placement).items() if value is not None}
        keys |= {each.name: as_data(each.options) for each in chosen.wrappers}
        node = from_data(
            other | keys | {"tokenizer": other["tokenizer"]}, entries["generator"].origin
        )
        chosen = binder.choose("generators", node, ("generator",))
        settings = settings.model_copy(update={"generator": chosen})
    generator = model_spec(settings.generator, settings, binder, tree)
    specs = {
        name: model_spec(binder.choose("critics", node, ("critics", name)), settings, binder, node)
        for name, node in critics.items()
    }
    for name, spec in specs.items():
        if spec.choice.component.reads_ids and not spec.keys.tokenizer:
            specs[name] = replace(spec, tokenizer=generator.tokenizer)
    steering = {name: spec.choice for name, spec in specs.items() if not spec.keys.held_out}
    mix = Mix(generator.data, generator.choice, steering, settings.fitness, registry)
    for spec in (generator, *specs.values()):
        for choice in (spec.data, spec.tokenizer, spec.choice, *spec.choice.wrappers):
            replace(mix, data=spec.data).check(choice)

    stages: tuple[StagePlan, ...] = ()
    unrolled = unroll(stage_nodes, ("stages",), binder)
    for name, (node, key) in unrolled.items():
        if isinstance(node.value, dict) and "use" not in node.value:
            others = unrolled.keys() - {name}
            hint = f" If another stage was meant: {suggest(name, others)}" if others else ""
            raise mistake(node, key, f"needs a strategy's name, as `use`.{hint}")
        earlier = tuple(stage.strategy for stage in stages)
        stages += (
            _plan(name, binder.choose("strategies", node, key), replace(mix, earlier=earlier)),
        )
    if not stages:
        raise mistake(stage_nodes, (), "`stages` needs a stage, such as `pretrain: mle`.")
    metrics = settings.metrics
    if metrics is None:
        metrics = _usual("metrics", binder, mix, tree)
    listed = {choice.component for choice in settings.observers}
    usual = [c for c in _usual("observers", binder, mix, tree) if c.component not in listed]
    settings = settings.model_copy(update={"observers": [*usual, *settings.observers]})
    for choice in (*metrics, *settings.observers):
        mix.check(choice)
    recipe = Recipe(settings, generator, specs, stages, tuple(metrics), binder.plugins)
    for file in recipe.files():
        file.check()
    return recipe


def model_spec(choice: Choice, settings: Settings, binder: Binder, node: Node) -> ModelSpec:
    """Give a generator or critic its own data and tokenizer, or else the recipe's."""
    placement = choice.placement
    assert isinstance(placement, ModelPlacement)
    data, tokenizer = placement.data or settings.data, placement.tokenizer or settings.tokenizer
    own = choice.component.fixed_tokenizer(choice.options) if choice.kind == "generators" else None
    if fixed := own or data.component.fixed_tokenizer(data.options):
        tokenizer = binder.choose("tokenizers", from_data(fixed, node.origin), ("tokenizer",))
    return ModelSpec(choice, data, tokenizer)


def _removed(critics: Node | None) -> list[str]:
    entries = critics.value if critics and isinstance(critics.value, dict) else {}
    return [name for name, node in entries.items() if node.removes]


def _plan(name: str, strategy: Choice, mix: Mix) -> StagePlan:
    settings = strategy.placement
    assert isinstance(settings, StagePlacement)
    if settings.steps is None and settings.epochs is None and settings.critic_calls is None:
        settings = settings.model_copy(update=strategy.component.default_limit)
    mix = replace(mix, batch_size=settings.batch_size, steps=settings.steps)
    mix = replace(mix, fitness=settings.fitness or mix.fitness)
    if not strategy.component.uses_critics:
        if settings.critic_calls is not None and settings.steps is None and settings.epochs is None:
            raise UsageError(
                f"{strategy.where}: {strategy.name} asks no critic, so `critic_calls` would never "
                "end it. Give `steps` or `epochs`."
            )
    elif mix.fitness.component.needs_critics and not mix.critics:
        raise UsageError(
            f"{strategy.where}: {strategy.name} needs a critic that is not held out. "
            "Add one, such as `critics: {real: cnn}`."
        )
    for choice in (mix.fitness, strategy, *find(strategy.options, Choice)):
        mix.check(choice)
    settled = strategy.component.settle(strategy.options, mix)
    given = strategy.options.model_fields_set  # a default that is filled in is still a default
    strategy = replace(strategy, options=settled.model_construct(given, **dict(settled)))
    return StagePlan(name, strategy, settings, mix.fitness)


def _usual(kind: str, binder: Binder, mix: Mix, tree: Node) -> list[Choice]:
    """The metrics or observers that offer themselves as a default and accept this mix."""
    choices = []
    for name, entry in binder.registry.names(kind).items():
        if entry.value.is_default(mix):
            choice = binder.choose(kind, Node(name, tree.origin), (kind,))
            with suppress(UsageError):
                mix.check(choice)
                choices.append(choice)
    return choices
