"""Binds a recipe's nodes to options and components, reporting each mistake where it was made."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from sparring.data.files import located
from sparring.errors import UsageError, suggest
from sparring.interfaces.hooks import KINDS
from sparring.interfaces.options import Choice, CriticNames, FolderOrName, Options, Part
from sparring.recipes.nodes import Node, from_data
from sparring.recipes.registry import Plugin, Registry
from sparring.recipes.schema import PLACEMENTS

T = TypeVar("T", bound=Options)
Key = tuple[str, ...]


def locate(node: Node, key: Key) -> str:
    return f"{node.origin}: {'.'.join(key)}" if key else str(node.origin)


def mistake(node: Node, key: Key, message: str) -> UsageError:
    return UsageError(f"{locate(node, key)}: {message}")


def mapping(node: Node, key: Key) -> dict[str, Node]:
    if not isinstance(node.value, dict):
        raise mistake(node, key, f"should be a mapping, not {node.data()!r}.")
    return dict(node.value)


def engine_keys(kind: str, registry: Registry) -> list[str]:
    """The keys that any component of a kind takes. A generator's include every wrapper's name."""
    keys = list(PLACEMENTS[kind].model_fields) if kind in PLACEMENTS else []
    return [*keys, *registry.names("wrappers")] if kind == "generators" else keys


class Binder:
    """Validates parts of one recipe, and notes which plugins they come from."""

    def __init__(
        self, registry: Registry, critics: Collection[str] = (), removed: Collection[str] = ()
    ) -> None:
        self.registry = registry
        self.critics = critics
        self.removed = removed
        self.plugins: dict[Plugin, list[str]] = {}

    def choose(self, kind: str, node: Node, key: Key, default: str | None = None) -> Choice:
        """Bind `name` or `{use: name, ...}`."""
        entries = dict(node.value) if isinstance(node.value, dict) else {"use": node}
        use = entries.pop("use", Node(default, node.origin))
        if not isinstance(use.value, str):
            names = ", ".join(self.registry.names(kind))
            raise mistake(use, key, f"needs a {KINDS[kind][0]}'s name, as `use`. One of: {names}.")
        try:
            entry = self.registry.find(kind, use.value)
        except UsageError as error:
            raise mistake(use, key, str(error)) from None
        self.plugins.setdefault(entry.plugin, []).append(use.value)
        schema, own = PLACEMENTS.get(kind), entry.value.Options
        # A component's own option comes first, so that a new engine key breaks no plugin.
        shared = [name for name in engine_keys(kind, self.registry) if name not in own.model_fields]
        placed = {name: entries.pop(name) for name in shared if name in entries}
        around = {n: placed.pop(n) for n in list(placed) if schema and n not in schema.model_fields}
        if not (placed.get("held_out") and placed["held_out"].value):
            usual = getattr(entry.value, "usual_limits", {}).items()
            placed = {name: from_data(value, use.origin) for name, value in usual} | placed
        options = self.bind(own, Node(entries, use.origin), key, shared)
        return Choice(
            kind,
            use.value,
            entry.value.variant(options, self.registry),
            options,
            self.bind(schema, Node(placed, use.origin), key) if schema else None,
            locate(use, key),
            tuple(
                self._wrapper(n, item, key) for n, item in around.items() if item.value is not None
            ),
        )

    def placement(self, kind: str, node: Node, own: type[Options]) -> Any:
        """Only the engine's keys of a choice, for one whose files or plugins may be gone."""
        keys = PLACEMENTS[kind].model_fields.keys() - {"data", "tokenizer", *own.model_fields}
        return self.bind(
            PLACEMENTS[kind],
            Node({k: v for k, v in node.value.items() if k in keys}, node.origin),
            (),
        )

    def _wrapper(self, name: str, node: Node, key: Key) -> Choice:
        shorthand = self.registry.find("wrappers", name).value.Options.shorthand
        lone = shorthand and not isinstance(node.value, dict)
        entries = {shorthand: node} if lone else mapping(node, (*key, name))
        named = Node(entries | {"use": Node(name, node.origin)}, node.origin)
        return self.choose("wrappers", named, (*key, name))

    def bind(self, schema: type[T], node: Node, key: Key, also: Collection[str] = ()) -> T:
        """Validate a mapping against `schema`. `also` names other keys that are valid here."""
        entries, fields = mapping(node, key), schema.model_fields
        for name, item in entries.items():
            if name not in fields:
                raise mistake(item, (*key, name), f"unknown key. {suggest(name, [*fields, *also])}")
        layers = {name: item.origin.layer for name, item in entries.items()}
        for name, layer in layers.items():
            older = {other: node.value[other].value for other in layers if layers[other] < layer}
            for other in older.keys() & schema.outdated_by(name, older):
                entries.pop(other, None)
        for name, field in fields.items():
            if name not in entries and _marker(field, Part) and not field.is_required():
                entries[name] = from_data(field.default, node.origin)
        values = {name: self._value(fields[name], entries[name], (*key, name)) for name in entries}
        try:
            options = schema.model_validate(values)
        except ValidationError as error:
            raise UsageError("\n".join(_explain(error, node, entries, key))) from None
        paths = {
            name: located(path, item.origin.folder)
            for name, item in entries.items()
            if isinstance(path := getattr(options, name), Path)
        }
        return options.model_copy(update=paths)

    def _value(self, field: FieldInfo, node: Node, key: Key) -> Any:
        if node.value is None:
            return None
        types = (field.annotation, *get_args(field.annotation))
        if part := _marker(field, Part):
            if not any(get_origin(each) is list for each in types):
                default = field.default if isinstance(field.default, str) else None
                return self.choose(part.kind, node, key, default)
            items = node.value if isinstance(node.value, list) else [node]
            return [self.choose(part.kind, item, key) for item in items]
        if _marker(field, FolderOrName) and isinstance(node.value, str):
            folder = node.origin.folder / Path(node.value).expanduser()
            return str(folder.resolve()) if folder.is_dir() else node.value
        if _marker(field, CriticNames):
            return self._critic_names(node, key)
        for schema in types:
            if isinstance(schema, type) and issubclass(schema, Options):
                if schema.shorthand and isinstance(node.value, str):
                    node = Node({schema.shorthand: node}, node.origin)
                if isinstance(node.value, dict):
                    entries = dict(node.value)
                    if schema.shorthand and "use" in entries:  # merging expands a lone value so
                        entries = {schema.shorthand: entries.pop("use")} | entries
                    return self.bind(schema, Node(entries, node.origin), key)
        return node.data()

    def _critic_names(self, node: Node, key: Key) -> Any:
        """Check names of critics. One that an override removed is dropped here too."""
        if isinstance(node.value, dict):
            named = {name: item for name, item in node.value.items() if item.value is not None}
        else:
            items = node.value if isinstance(node.value, list) else [node]
            named = {str(item.data()): item for item in items}
        for name, item in named.items():
            if name not in self.critics and name not in self.removed:
                raise mistake(
                    item, key, f"no critic is called {name!r}. {suggest(name, self.critics)}"
                )
        kept = {name: item.data() for name, item in named.items() if name in self.critics}
        return kept if isinstance(node.value, dict) else list(kept)


def _marker(field: FieldInfo, kind: type) -> Any:
    return next((item for item in field.metadata if isinstance(item, kind)), None)


def _explain(
    error: ValidationError, node: Node, entries: dict[str, Node], key: Key
) -> Iterator[str]:
    """A line for each key with a wrong value. A union fails once per member: the first is told."""
    told = set()
    for problem in error.errors():
        item, path = Node(entries, node.origin), key
        for step in problem["loc"]:
            if isinstance(item.value, dict) and step in item.value:
                item, path = item.value[step], (*path, str(step))
            elif isinstance(item.value, list) and step in range(len(item.value)):
                item = item.value[int(step)]
        text = _wording(problem, item)
        if path not in told or problem["type"] == "missing":
            told.add(path)
            yield f"{locate(item, path)}: {text}"


def _wording(problem: ErrorDetails, node: Node) -> str:
    if problem["type"] == "missing" and isinstance(problem["loc"][-1], int):
        return f"needs more items than {node.data()!r} has."
    if problem["type"] == "missing":
        return f"`{problem['loc'][-1]}` is required."
    text = problem["msg"].removeprefix("Input ").removeprefix("Value error, ")
    if problem["type"] in ("model_type", "is_instance_of"):
        text = (
            "should be a mapping" if problem["type"] == "model_type" else "should name a component"
        )
    if isinstance(node.value, dict):
        return f"{text}."
    return f"{text}, not {'null' if node.value is None else repr(node.data())}."
