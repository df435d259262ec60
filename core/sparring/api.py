"""Running, resuming and opening runs from Python. The commands are thin layers over these."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sparring.data.files import unused_folder
from sparring.errors import UsageError
from sparring.interfaces.devices import pick_device
from sparring.interfaces.observer import Observer
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.recipes.layers import Overrides, RecipeSource, assemble
from sparring.recipes.recipe import Recipe, resolve
from sparring.recipes.registry import Registry
from sparring.runs.folder import RunFolder, read_summary
from sparring.runs.inheritance import inheritance
from sparring.runs.migration import FORMAT
from sparring.runs.run import Run
from sparring.training.engine import Engine
from sparring.training.loading import Loader
from sparring.training.models import Models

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
        Loader(resolved).describe()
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
    or_resume: bool = False,
) -> Run:
    """Run a recipe, given by name, path or as a mapping, into the new folder `out`.

    `overrides` holds `key.path=value` strings or maps key paths to values. `start_from` is
    `RUN:STAGE`. `plugins` holds paths of plugin files, or modules and objects with hooks.
    With `or_resume`, a run that `out` already holds is continued instead.
    """
    if or_resume and out is not None and read_summary(Path(out)):
        return resume(out, plugins=plugins, observers=observers)
    registry = Registry(plugins)
    resolved = resolve(assemble(recipe, registry, overrides, data), registry)
    name = "run" if isinstance(recipe, Mapping) else Path(recipe).stem.replace(":", "-")
    folder = RunFolder(unused_folder(name) if out is None else out)
    folder.require_unused()
    for file in resolved.missing_files():
        file.fetch()
    for choice in resolved.choices():
        try:
            with seeded_globals(Stream("fetch"), pick_device("cpu")):
                choice.component.fetch(choice.options)
        except UsageError as error:
            raise UsageError(f"{choice.where}: {error}") from error
    models = Models(resolved)
    checksums = models.loader.checksums()
    inherited = inheritance(start_from, resolved, checksums) if start_from else {}
    summary = {
        "format": FORMAT,
        "status": "running",
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in ("sparring", "torch", "numpy")},
        "plugins": [asdict(plugin) for plugin in resolved.plugins],
        "device": str(models.device),
        "data": models.loader.describe(),
        "checksums": checksums,
        "baseline": resolved.baseline,
        "from": start_from and str(Path(start_from).resolve()),
        "critics": {},
        "stages": {},
    }
    folder.create(resolved.as_yaml(), summary)
    result = Run(folder.path, registry, resolved.settings.device)
    Engine(resolved, models, result, observers).execute(inherited)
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
    if changes := opened.changed_plugins():
        raise UsageError(
            f"{changes[0]} Resuming would not give the same result. Put it back, or start a new "
            "run, with --from to keep the finished stages."
        )
    models = Models(recipe)
    checksums = models.loader.checksums()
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
    Engine(recipe, models, result, observers).execute(inherited)
    return result


def load(path: PathLike, *, plugins: Iterable[Any] = (), device: str = "auto") -> Run:
    """Open a run folder."""
    return Run(path, Registry(plugins), device)
