"""A component's options, and a recipe's choice of a component with its options."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidatorFunctionWrapHandler, field_validator

T = TypeVar("T")


class Options(BaseModel):
    """Settings that a recipe can give. A docstring under a field is what `sparring show` prints."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    shorthand: ClassVar[str | None] = None
    """The key that a lone value stands for, where a recipe gives one in place of a mapping."""

    @classmethod
    def outdated_by(cls, key: str, values: Mapping[str, Any]) -> list[str]:
        """The inherited keys that setting `key` drops, as a new path drops a `url`."""
        return []

    @field_validator("*", mode="wrap")
    @classmethod
    def _booleans_are_not_numbers(cls, given: Any, parse: ValidatorFunctionWrapHandler) -> Any:
        value = parse(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise ValueError("should be a number")
        return value


@dataclass(frozen=True)
class Part:
    """Marks an option that picks components: `Annotated[Choice, Part("operators")]`."""

    kind: str


@dataclass(frozen=True)
class CriticNames:
    """Marks a list of critics' names, or a mapping from them, to be checked against the recipe."""


@dataclass(frozen=True)
class FolderOrName:
    """Marks a string that is a folder, if the recipe has one beside it, and else a name."""


def default_choice(names: str | list[str]) -> Any:
    """The default of an option that is marked as a `Part`, given as a recipe would give it."""
    return Field(default=names)


@dataclass(frozen=True)
class Choice:
    """A component that a recipe picked, with its validated options."""

    kind: str
    name: str
    component: type[Any]
    options: Options
    placement: Options | None
    """The keys beside the options that belong to the engine, such as a stage's `steps`."""
    where: str
    """File, line and key, for error messages."""
    wrappers: tuple[Choice, ...] = ()
    """What is put around a generator, innermost first."""

    def build(self, *needs: Any) -> Any:
        """The component, made from these options and whatever else its kind takes."""
        return self.component(self.options, *needs)


def as_data(value: Any) -> Any:
    """Turn options and choices back into the plain data that a recipe holds."""
    if isinstance(value, Choice):
        own = {"use": value.name, **dict(value.options)}
        around = {each.name: each.options for each in value.wrappers}
        return as_data(own | dict(value.placement or {}) | around | own)
    if isinstance(value, Options) and list(type(value).model_fields) == [value.shorthand]:
        return as_data(*dict(value).values())
    if isinstance(value, BaseModel | Mapping):
        return {key: as_data(item) for key, item in dict(value).items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def find(value: Any, wanted: type[T]) -> Iterator[T]:
    """Yield every instance of `wanted` among options and choices, at any depth."""
    if isinstance(value, wanted):
        yield value
    if isinstance(value, Choice):
        value = [value.options, value.placement, value.wrappers]
    elif isinstance(value, BaseModel | Mapping):
        value = list(dict(value).values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from find(item, wanted)
