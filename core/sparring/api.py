"""Running, resuming and opening runs from Python. The commands are thin layers over these."""

from __future__ import annotations

import os
import platform
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from sparring.arguments import checked
from sparring.data import memory
from sparring.data.corpus import Corpus
from sparring.data.dataset import Dataset
from sparring.data.examples import Example
from sparring.data.files import unused_folder
from sparring.data.memory import as_file
from sparring.data.samples import Samples
from sparring.errors import UsageError, explaining
from sparring.interfaces.devices import pick_device
from sparring.interfaces.metric import Evidence
from sparring.interfaces.observer import Observer
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.recipes.layers import Overrides, RecipeSource, assemble, choose, file_source
from sparring.recipes.recipe import Recipe, resolve
from sparring.recipes.registry import Functions, Registry
from sparring.runs.checkpoints import Checkpoint
from sparring.runs.folder import RunFolder, read_summary
from sparring.runs.inheritance import inheritance
from sparring.runs.migration import FORMAT
from sparring.runs.progress import ProgressDisplay
from sparring.runs.run import Run
from sparring.training.engine import Engine
from sparring.training.evaluation import measured_by
from sparring.training.loading import Corpora, Loader
from sparring.training.models import Models

PathLike = str | os.PathLike[str]
Critics = Mapping[str, Any] | None
_ORDERS = {"orders": [2, 3, 4, 5]}
USUAL_METRICS = (
    {"use": "bleu", **_ORDERS},
    {"use": "self_bleu", **_ORDERS},
    "distinct",
    "novelty",
    "length",
)


@checked
def check(
    recipe: RecipeSource,
    overrides: Overrides = (),
    *,
    data: Any = None,
    plugins: Iterable[Any] = (),
    critics: Critics = None,
    read: bool = True,
) -> Recipe:
    """Validate a recipe without training. With `read`, also read its data if no file is missing."""
    registry = _registry(plugins, critics)
    resolved = resolve(
        assemble(recipe, registry, overrides, as_file(data), critics or ()), registry
    )
    if read and not resolved.missing_files():
        describe_data(resolved)
    return resolved


def describe_data(recipe: Recipe) -> dict[str, Any]:
    """Read a recipe's data, and count what was kept, dropped and cut, as a run's summary does."""
    return Loader(Corpora(recipe)).describe()


@checked
def run(
    recipe: RecipeSource,
    overrides: Overrides = (),
    *,
    data: Any = None,
    out: PathLike | None = None,
    start_from: str | None = None,
    plugins: Iterable[Any] = (),
    critics: Critics = None,
    observers: Iterable[Observer] = (),
    progress: bool | None = None,
    or_resume: bool = False,
) -> Run:
    """Run a recipe, given by name, path or as a mapping, into the new folder `out`.

    `data` is a path, a list of strings or dicts, or a data frame. `progress` is shown by default in
    a terminal or a notebook. `overrides` holds `key.path=value` strings or maps key paths to
    values. `start_from` is `RUN:STAGE`.
    `plugins` holds paths of plugin files, or modules and objects with hooks.
    `critics` adds functions or classes by name, or gives them for critics that the recipe names.
    With `or_resume`, a run that `out` already holds is continued instead.
    """
    if or_resume and out is not None and read_summary(Path(out)):
        return resume(
            out, data=data, plugins=plugins, critics=critics, observers=observers, progress=progress
        )
    registry = _registry(plugins, critics)
    resolved = resolve(
        assemble(recipe, registry, overrides, as_file(data), critics or ()), registry
    )
    if out is not None:
        RunFolder(out).require_unused()
    for file in resolved.missing_files():
        file.fetch()
    for choice in resolved.choices():
        try:
            with seeded_globals(Stream("fetch"), pick_device("cpu")):
                choice.component.fetch(choice.options)
        except UsageError as error:
            raise UsageError(f"{choice.where}: {error}") from error
    corpora = Corpora(resolved)
    checksums = corpora.checksums()
    inherited = inheritance(start_from, resolved, checksums) if start_from else {}
    models = _models(corpora, list(inherited.values()))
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
    name = "run" if isinstance(recipe, Mapping) else Path(recipe).stem.replace(":", "-")
    folder = RunFolder(unused_folder(name) if out is None else out)
    folder.create(resolved.as_yaml(), summary)
    result = Run(folder.path, registry, resolved.settings.device)
    Engine(resolved, models, result, _watchers(observers, progress)).execute(inherited)
    return result


@checked
def resume(
    path: PathLike,
    *,
    plugins: Iterable[Any] = (),
    critics: Critics = None,
    observers: Iterable[Observer] = (),
    data: Any = None,
    progress: bool | None = None,
) -> Run:
    """Continue an interrupted run to the result that it would have had.

    Critics and data that were given in Python must be given again, and so must data that has moved.
    """
    opened = load(path, plugins=plugins, critics=critics)
    summary = opened.summary
    if summary["status"] == "finished":
        return opened
    recipe = opened.recipe(_path_of(opened, data))
    if changes := opened.changed_plugins():
        raise UsageError(
            f"{changes[0]} Resuming would not give the same result. Put it back, or start a new "
            "run, with --from to keep the finished stages."
        )
    corpora = Corpora(recipe)
    checksums = corpora.checksums()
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
    models = _models(
        corpora, [*inherited.values()] or RunFolder(path).checkpoints.all(), own=not inherited
    )
    Engine(recipe, models, result, _watchers(observers, progress)).execute(inherited)
    return result


@checked
def measure(
    texts: PathLike | Sequence[str],
    references: PathLike | Sequence[str],
    overrides: Iterable[str] = (),
    *,
    metrics: Sequence[Any] = USUAL_METRICS,
    plugins: Iterable[Any] = (),
) -> dict[str, float]:
    """The metrics of anyone's texts against references. Each is a file or a list of strings.

    `overrides` may set `data.` keys, for both files, and `tokenizer.` keys. No word is unknown
    and no text is cut. A blank line among the texts is an empty text.
    """
    registry, overrides = (
        _registry(plugins, None),
        [overrides] if isinstance(overrides, str) else list(overrides),
    )
    for_tokenizer = [each for each in overrides if each.startswith("tokenizer")]

    def read(given: PathLike | Sequence[str]) -> list[Example]:
        if not isinstance(given, str | os.PathLike):
            return list(map(Example, given))
        for_data = [each for each in overrides if each not in for_tokenizer]
        file = file_source(given, registry, for_data)
        return list(file.read_every_row())

    samples, real = (
        Samples.of(read(texts)),
        [each for each in read(references) if each.text.strip()],
    )
    if not (samples and real):
        raise UsageError("There must be a text to measure, and a reference.")
    choice = choose("tokenizers", "tokenizer", "treebank", for_tokenizer, registry)
    unlimited = {"vocab_size": sys.maxsize, "max_length": 10**9}
    tokenizer = choice.component(choice.options.model_copy(update=unlimited))
    tokenizer.fit(each.text for each in real)
    built = [choose("metrics", "metrics", each, (), registry).build() for each in metrics]
    if needy := [type(each).__name__ for each in built if each.of_generator]:
        raise UsageError(
            f"The metric {needy[0]} measures a generator, and there are only texts here."
        )
    data = Dataset(None, Corpus(real, real, []), tokenizer)
    evidence = Evidence(samples, None, data, "valid", 1.0, Stream("measure"))
    figures = measured_by(built, evidence, len(samples), test=False)
    return {"texts": len(samples), "references": len(real)} | {
        k: float(v) for k, v in figures.items()
    }


@checked
def load(
    path: PathLike, *, plugins: Iterable[Any] = (), critics: Critics = None, device: str = "auto"
) -> Run:
    """Open a run folder."""
    return Run(path, _registry(plugins, critics), device)


@checked
def extend(
    path: PathLike,
    steps: PositiveInt,
    *,
    out: PathLike | None = None,
    data: Any = None,
    plugins: Iterable[Any] = (),
    critics: Critics = None,
    progress: bool | None = None,
) -> Run:
    """A new run that copies a finished one, and then takes so many more steps of its last stage."""
    opened = load(path, plugins=plugins, critics=critics)
    if opened.summary["status"] != "finished":
        raise UsageError(f"{path} has not finished. Resume it first.")
    resolved = opened.recipe(_path_of(opened, data))
    recipe, going_on = resolved.as_data(), resolved.stages[-1].strategy.component.to_go_on()
    name, last = list(recipe["stages"].items())[-1]
    more = {"steps": steps, "epochs": None, "critic_calls": None} | going_on
    recipe["stages"][f"{name.partition('-more')[0]}-more-{len(recipe['stages'])}"] = last | more
    return run(
        recipe,
        out=out or unused_folder(f"{opened.path.resolve().name}-more"),
        start_from=f"{path}:{name}",
        plugins=plugins,
        critics=critics,
        progress=progress,
    )


def _path_of(opened: Run, data: Any) -> Any:
    own = Path(str(opened.recipe_data()["data"].get("path")))
    if data is None and own.name == memory.NAME and not own.exists():
        raise UsageError(f"{opened.path} was given its data in Python. Give it again, as `data=`.")
    return as_file(data)


def _watchers(observers: Iterable[Observer], progress: bool | None) -> list[Observer]:
    given, display = list(observers), ProgressDisplay()
    if progress is None:
        progress = display.watched and not any(isinstance(e, ProgressDisplay) for e in given)
    return [*given, display] if progress else given


def _registry(plugins: Iterable[Any], critics: Critics) -> Registry:
    plugins = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    if critics is None:
        return Registry(plugins)
    if not all(map(callable, critics.values())):
        raise UsageError("`critics` maps names to functions or classes, as in {'long': len}.")
    return Registry([*plugins, Functions(critics)])


def _models(corpora: Corpora, checkpoints: Sequence[Checkpoint], own: bool = False) -> Models:
    """Another run's critics are taken over only if they were part of its `lineage`."""
    saved = {}
    if checkpoints:
        last = checkpoints[-1]
        with_critics = own or "critics" in last.manifest["lineage"]
        saved = dict.fromkeys(corpora.recipe.models if with_critics else ["generator"], last)
    with explaining("Building the models"):
        return Models(Loader(corpora, saved))
