"""Finds plugins and what they offer. Each run has a registry of its own."""

from __future__ import annotations

import hashlib
import importlib.util
import inspect
import os
import pkgutil
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from sparring.errors import UsageError, suggest
from sparring.interfaces.hooks import KINDS, Hooks, hookimpl


@dataclass(frozen=True)
class Plugin:
    """Where something that was registered came from."""

    package: str
    version: str | None = None
    """An installed package's version, or a file's checksum."""
    file: str | None = None
    """Its path, if it was given with `--plugin`."""


@dataclass(frozen=True)
class Entry:
    """One thing that a plugin offers."""

    kind: str
    name: str
    value: Any
    plugin: Plugin

    @property
    def summary(self) -> str:
        """The first line of its docstring, or of a recipe's opening comment."""
        if isinstance(self.value, Path):
            text = self.value.read_text(encoding="utf-8")
            text = text.lstrip("# ") if text.startswith("#") else ""
        else:
            text = inspect.cleandoc(self.value.__doc__ or "")
        return text.partition("\n")[0]


class Functions:
    """A plugin of critics: those given in Python, or the functions of a file with no hook."""

    __name__ = "python"

    def __init__(self, critics: Mapping[str, Any]) -> None:
        self.critics = critics

    @hookimpl
    def sparring_critics(self) -> Mapping[str, Any]:
        return self.critics


class Registry:
    """The installed plugins, and any others given as file paths or as objects with hooks."""

    def __init__(self, plugins: Iterable[Any] = ()) -> None:
        self._hooks = pluggy.PluginManager("sparring")
        self._hooks.add_hookspecs(Hooks)
        self._plugins: dict[str, Plugin] = {}
        self._entries: dict[str, list[Entry]] = {}
        self.problems: list[str] = []
        """What went wrong with installed plugins. A broken one stops no other."""
        # pluggy's own loader would stop at the first broken entry point.
        for point in entry_points(group="sparring"):
            origin = (
                Plugin(point.dist.name, point.dist.version) if point.dist else Plugin(point.name)
            )
            try:
                self._register(point.load(), origin)
            except Exception as error:
                self.problems.append(_failure(origin.package, error))
        for plugin in plugins:
            try:
                self._register(*_load(plugin))
            except Exception as error:
                raise UsageError(_failure(str(plugin), error)) from error

    @property
    def plugins(self) -> list[Plugin]:
        return list(self._plugins.values())

    def entries(self, kind: str) -> list[Entry]:
        """Everything of one kind, sorted by name."""
        if kind not in self._entries:
            found = []
            for hook in getattr(self._hooks.hook, f"sparring_{kind}").get_hookimpls():
                plugin = self._plugins[hook.plugin_name]
                try:
                    offered = hook.function().items()
                    found += [_checked(Entry(kind, name, value, plugin)) for name, value in offered]
                except Exception as error:
                    self.problems.append(_failure(plugin.package, error))
            self._entries[kind] = sorted(found, key=lambda entry: entry.name)
        return self._entries[kind]

    def names(self, kind: str) -> dict[str, Entry]:
        """Entries under the names that pick them: `package:name` where two share a name."""
        entries = self.entries(kind)
        counts = Counter(entry.name for entry in entries)
        return {
            entry.name if counts[entry.name] == 1 else f"{entry.plugin.package}:{entry.name}": entry
            for entry in entries
        }

    def find(self, kind: str, use: str) -> Entry:
        """The entry that `name` or `package:name` stands for."""
        package, _, name = use.rpartition(":")
        matches = [
            entry
            for entry in self.entries(kind)
            if entry.name == name and package in ("", entry.plugin.package)
        ]
        if len(matches) == 1:
            return matches[0]
        noun = KINDS[kind][0]
        if matches:
            claims = " or ".join(f"{entry.plugin.package}:{name}" for entry in matches)
            raise UsageError(f"More than one plugin has a {noun} {name!r}. Write {claims}.")
        message = f"There is no {noun} {use!r}. {suggest(use, self.names(kind))}"
        raise UsageError("\n".join([message, *self.problems]))

    def _register(self, plugin: Any, origin: Plugin) -> None:
        if self._hooks.is_registered(plugin) or (origin.file and origin in self._plugins.values()):
            return
        hooks = [f"sparring_{kind}" for kind in KINDS]
        for name in dir(plugin):
            if self._hooks.parse_hookimpl_opts(plugin, name) is not None and name not in hooks:
                raise UsageError(f"There is no hook {name!r}. {suggest(name, hooks)}")
        key = f"{len(self._plugins)}-{origin.package}"
        self._plugins[key] = origin
        self._hooks.register(plugin, name=key)


def _load(plugin: Any) -> tuple[Any, Plugin]:
    if not isinstance(plugin, str | os.PathLike):
        return plugin, Plugin(getattr(plugin, "__name__", type(plugin).__name__))
    path = Path(plugin).resolve()
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    spec = importlib.util.spec_from_file_location(f"sparring_plugin_{checksum}", path)
    if spec is None or spec.loader is None:
        raise UsageError("A plugin file's name ends in .py.")
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module  # pydantic and dataclasses look a class's module up here
    spec.loader.exec_module(module)
    origin = Plugin(path.stem, checksum, str(path))
    if any(inspect.isfunction(e) and hasattr(e, "sparring_impl") for e in vars(module).values()):
        return module, origin
    public = {name: each for name, each in vars(module).items() if name[0] != "_"}
    return Functions({name: each for name, each in public.items() if _may_score(each)}), origin


def _may_score(value: Any) -> bool:
    """Whether it can be called, and is neither a class nor from the standard library."""
    if not callable(value) or isinstance(value, type):
        return False
    home = getattr(getattr(value, "func", value), "__module__", None) or "builtins"
    return str(home).partition(".")[0] not in sys.stdlib_module_names


def _checked(entry: Entry) -> Entry:
    base = KINDS[entry.kind][1]
    if base is None:
        return entry
    if entry.kind == "critics" and callable(entry.value) and not isinstance(entry.value, type):
        entry = replace(entry, value=pkgutil.resolve_name(base).of(entry.value))
    if not (isinstance(entry.value, type) and issubclass(entry.value, pkgutil.resolve_name(base))):
        raise UsageError(f"{entry.name!r} must be a subclass of {base.replace(':', '.')}.")
    if inspect.isabstract(entry.value):
        missing = ", ".join(sorted(getattr(entry.value, "__abstractmethods__", ())))
        raise UsageError(f"{entry.name!r} must define: {missing}.")
    return entry


def _failure(plugin: str, error: Exception) -> str:
    cause = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
    return f"The plugin {plugin} failed to load. {cause}"
