"""The hooks through which plugins register what they offer, each by name."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import pluggy

if TYPE_CHECKING:
    import click

    from sparring.interfaces.critic import Critic
    from sparring.interfaces.data import DataSource
    from sparring.interfaces.fitness import Fitness
    from sparring.interfaces.generator import Generator
    from sparring.interfaces.metric import Metric
    from sparring.interfaces.observer import Observer
    from sparring.interfaces.operator import Operator
    from sparring.interfaces.strategy import Strategy
    from sparring.interfaces.tokenizer import Tokenizer

hookspec = pluggy.HookspecMarker("sparring")
hookimpl = pluggy.HookimplMarker("sparring")

KINDS = {
    "data": ("data source", "DataSource"),
    "tokenizers": ("tokenizer", "Tokenizer"),
    "generators": ("generator", "Generator"),
    "critics": ("critic", "Critic"),
    "fitness": ("fitness", "Fitness"),
    "strategies": ("strategy", "Strategy"),
    "operators": ("operator", "Operator"),
    "metrics": ("metric", "Metric"),
    "observers": ("observer", "Observer"),
    "recipes": ("recipe", None),
    "commands": ("command", None),
}
"""For each hook `sparring_<kind>`: the word for one entry, and its base class in `sparring`."""


class Hooks(Protocol):
    @hookspec
    def sparring_data(self) -> Mapping[str, type[DataSource]]: ...

    @hookspec
    def sparring_tokenizers(self) -> Mapping[str, type[Tokenizer]]: ...

    @hookspec
    def sparring_generators(self) -> Mapping[str, type[Generator]]: ...

    @hookspec
    def sparring_critics(self) -> Mapping[str, type[Critic]]: ...

    @hookspec
    def sparring_fitness(self) -> Mapping[str, type[Fitness]]: ...

    @hookspec
    def sparring_strategies(self) -> Mapping[str, type[Strategy]]: ...

    @hookspec
    def sparring_operators(self) -> Mapping[str, type[Operator]]: ...

    @hookspec
    def sparring_metrics(self) -> Mapping[str, type[Metric]]: ...

    @hookspec
    def sparring_observers(self) -> Mapping[str, type[Observer]]: ...

    @hookspec
    def sparring_recipes(self) -> Mapping[str, Path]: ...

    @hookspec
    def sparring_commands(self) -> Mapping[str, click.Command]: ...
