"""Running, resuming and opening runs from Python. The commands are thin layers over these."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from sparring.engine import Engine
from sparring.ensemble import Ensemble, pick_device
from sparring.errors import UsageError
from sparring.inheritance import inheritance
from sparring.interfaces.observer import Observer
from sparring.library import Library
from sparring.recipes.layers import Overrides, RecipeSource, assemble
from sparring.recipes.recipe import Recipe, resolve
from sparring.registry import Registry
from sparring.saved_run import Run
from sparring.storage.folder import FORMAT, RunFolder
from sparring.streams import Stream, seeded_globals

PathLike = str | os.PathLike[str]


def check(
    recipe: RecipeSource,
    overrides: Overrides = (),
    *,
    data: PathLike | None = None,
    plugins: Iterable[Any] = (),
    read: bool = True,
) -> Recipe:
    """Validate a recipe without training. With `read`, also read its data if no file is missing."""
    registry = Registry(plugins)
    resolved = resolve(assemble(recipe, registry, overrides, data), registry)
    if read and not resolved.missing_files():
        Library(resolved).describe()
    return resolved


def run(
    recipe: RecipeSource,
    overrides: Overrides = (),
    *,
    data: PathLike | None = None,
    out: PathLike | None = None,
    start_from: str | None = None,
    plugins: Iterable[Any] = (),
    observers: Iterable[Observer] = (),
) -> Run:
    """Run a recipe, given by name, path or as a mapping, into the new folder `out`.

    `overrides` holds `key.path=value` strings or maps key paths to values. `start_from` is
    `RUN:STAGE`. `plugins` holds paths of plugin files, or modules and objects with hooks.
    """
    registry = Registry(plugins)
    resolved = resolve(assemble(recipe, registry, overrides, data), registry)
    folder = RunFolder(_unused_folder(recipe) if out is None else out)
    folder.require_unused()
    for file in resolved.missing_files():
        file.fetch()
    for choice in resolved.choices():
        try:
            with seeded_globals(Stream("fetch"), pick_device("cpu")):
                choice.component.fetch(choice.options)
        except UsageError as error:
            raise UsageError(f"{choice.where}: {error}") from error
    ensemble = Ensemble(resolved)
    checksums = ensemble.library.checksums()
    inherited = inheritance(start_from, resolved, checksums) if start_from else {}
    summary = {
        "format": FORMAT,
        "status": "running",
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in ("sparring", "torch", "numpy")},
        "plugins": [asdict(plugin) for plugin in resolved.plugins],
        "device": str(ensemble.device),
        "data": ensemble.library.describe(),
        "checksums": checksums,
        "baseline": resolved.baseline,
        "from": start_from and str(Path(start_from).resolve()),
        "critics": {},
        "stages": {},
    }
    folder.create(resolved.as_yaml(), summary)
    result = Run(folder.path, registry, resolved.settings.device)
    Engine(resolved, ensemble, result, observers).execute(inherited)
    return result


def resume(
    path: PathLike, *, plugins: Iterable[Any] = (), observers: Iterable[Observer] = ()
) -> Run:
    """Continue an interrupted run to the result that it would have had."""
    opened = load(path, plugins=plugins)
    summary = opened.summary
    if summary["status"] == "finished":
        return opened
    recipe = opened.recipe()
    for change in opened.changed_plugins():
        raise UsageError(
            f"{change} Resuming would not give the same result. Put it back, or start a new run, "
            "with --from to keep the finished stages."
        )
    ensemble = Ensemble(recipe)
    checksums = ensemble.library.checksums()
    for role, checksum in checksums.items():
        if checksum != summary["checksums"].get(role):
            raise UsageError(
                f"The data of the {role} has changed since {path} began, so resuming would not "
                "give the same result. Put the original back, or start a new run."
            )
    result = Run(path, opened.registry, recipe.settings.device)
    inherited = {}
    if summary["from"] and summary["from"].rpartition(":")[2] not in summary["stages"]:
        with suppress(UsageError):  # without the other run, training gives the same result
            inherited = inheritance(summary["from"], recipe, checksums)
    Engine(recipe, ensemble, result, observers).execute(inherited)
    return result


def load(path: PathLike, *, plugins: Iterable[Any] = (), device: str = "auto") -> Run:
    """Open a run folder."""
    return Run(path, Registry(plugins), device)


def _unused_folder(recipe: RecipeSource) -> Path:
    name = "run" if isinstance(recipe, Mapping) else Path(recipe).stem.replace(":", "-")
    return next(path for n in count(1) if not (path := Path("runs", f"{name}-{n}")).exists())
