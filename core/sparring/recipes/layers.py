"""Lays a recipe over those it extends, and overrides over that."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sparring.data.files import data_folder
from sparring.errors import UsageError
from sparring.interfaces.options import Choice
from sparring.recipes.binding import Binder, engine_keys
from sparring.recipes.nodes import MAX_BYTES, MAX_DEPTH, Node, Origin, from_data, parse
from sparring.recipes.registry import Registry

RecipeSource = str | os.PathLike[str] | Mapping[str, Any]
Overrides = Iterable[str] | Mapping[str, Any]


def assemble(
    source: RecipeSource,
    registry: Registry,
    overrides: Overrides = (),
    data: str | os.PathLike[str] | None = None,
    critics: Iterable[str] = (),
) -> Node:
    """One tree from a recipe, its ancestors, a data file, Python's critics and overrides."""
    here = Path.cwd()
    if isinstance(source, Mapping):
        tree = _extend(from_data(source, Origin("the recipe", here)), registry, [])
    else:
        tree = _read(Node(os.fspath(source), Origin("", here)), registry, [])
    if data is not None:
        choice = {"data": {"use": "file", "path": os.fspath(data)}}
        tree = merge(tree, from_data(choice, Origin("--data", here, layer=1)), registry)
    for name in critics:
        own = {"critics": {name: {"use": f"python:{name}"}}}
        tree = merge(tree, from_data(own, Origin("`critics`", here, layer=1)), registry)
    return override(tree, overrides, registry)


def choose(kind: str, key: str, choice: Any, overrides: Overrides, registry: Registry) -> Choice:
    """One component outside any recipe, given as it would be under `key`, with overrides."""
    tree = override(
        from_data({key: choice}, Origin("the command", Path.cwd())), overrides, registry
    )
    if tree.value.keys() != {key}:
        raise UsageError(f"Only keys that begin with `{key}.` apply here.")
    return Binder(registry).choose(kind, tree.value[key], (key,))


def file_source(path: Any, registry: Registry, overrides: Overrides = (), **options: Any) -> Any:
    """The data source that reads a user's file as `--data` would."""
    reading = {"use": "file", "path": path, **options}
    return choose("data", "data", reading, overrides, registry).build()


def override(tree: Node, overrides: Overrides, registry: Registry) -> Node:
    """Apply `key.path=value` strings, or a mapping from key paths to values."""
    items = [overrides] if isinstance(overrides, str) else overrides
    for layer, item in enumerate(items, start=2):
        origin = Origin(f"override {item!r}", Path.cwd(), layer=layer)
        if isinstance(overrides, Mapping):
            path, node = item, from_data(overrides[item], origin)
        else:
            path, equals, text = item.partition("=")
            if not equals:
                raise UsageError(f"{origin}: write it as key=value, such as generator.hidden=64.")
            node = parse(text, origin)
        keys = path.strip().split(".")
        if not all(keys) or len(keys) > MAX_DEPTH:
            raise UsageError(f"{origin}: {path!r} is not a key such as generator.hidden.")
        for key in reversed(keys):
            node = Node({key: node}, origin)
        tree = merge(tree, node, registry)
    return tree


def merge(base: Node, top: Node, registry: Registry, path: tuple[str, ...] = ()) -> Node:
    """Lay `top` over `base`. Mappings merge, anything else replaces.

    A new `use` drops the old component's options, and keeps the keys that belong to the engine.
    """
    if top.value is None:
        return replace(top, removes=True)
    below, above = base.value, top.value
    if isinstance(below, str) and isinstance(above, dict):
        below = {"use": base}
    elif isinstance(above, str) and isinstance(below, dict) and "use" in below:
        above = {"use": top}
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return top
    origin = base.origin
    if "use" in above and ("use" not in below or above["use"].value != below["use"].value):
        origin = top.origin
        if "use" in below:
            kept = engine_keys(_kind_at(path), registry)
            below = {name: node for name, node in below.items() if name in kept}
    merged = dict(below)
    for name, node in above.items():
        merged[name] = merge(below[name], node, registry, (*path, name)) if name in below else node
    return Node(merged, origin)


def _kind_at(path: tuple[str, ...]) -> str:
    if path == ("generator",):
        return "generators"
    if path[:-1] == ("critics",):
        return "critics"
    return "strategies" if path[-2:-1] == ("stages",) else ""


def _read(name: Node, registry: Registry, children: list[Path]) -> Node:
    """Read the recipe that a name or path stands for. `children` are those that extend it."""
    prefix = f"{name.origin}: " if name.origin.source else ""
    if not isinstance(name.value, str):
        raise UsageError(f"{prefix}`extends` takes one recipe's name or path.")
    path = name.origin.folder / Path(name.value).expanduser()
    label, folder = name.value if not children else str(path), path.parent
    if not path.is_file():
        if path.suffix in (".yaml", ".yml") or os.sep in name.value:
            raise UsageError(f"{prefix}The recipe file {path} does not exist.")
        try:
            path = registry.find("recipes", name.value).value
        except UsageError as error:
            raise UsageError(f"{prefix}{error}") from None
        label, folder = path.name, data_folder()
    path = path.resolve()
    if path in children:
        cycle = " -> ".join(each.name for each in [*children[children.index(path) :], path])
        raise UsageError(f"{prefix}`extends` goes round in a cycle: {cycle}.")
    if len(children) > MAX_DEPTH:
        raise UsageError(f"{prefix}`extends` goes more than {MAX_DEPTH} recipes deep.")
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{prefix}Cannot read {path}: {error.strerror}.") from error
    tree = parse(text, Origin(label, folder, line=1, layer=-len(children)))
    return _extend(tree, registry, [*children, path])


def _extend(tree: Node, registry: Registry, children: list[Path]) -> Node:
    if not isinstance(tree.value, dict):
        raise UsageError(f"{tree.origin}: a recipe is a mapping with data, generator and stages.")
    own = dict(tree.value)
    parent = own.pop("extends", None)
    if parent is None or parent.value is None:
        return Node(own, tree.origin)
    # A recipe given as a mapping has no file, but it is still a layer above its parent.
    base = _read(parent, registry, children or [Path()])
    return replace(merge(base, Node(own, tree.origin), registry), origin=tree.origin)
