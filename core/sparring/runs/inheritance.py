"""Decides whether an earlier run's stages are the ones that a recipe would train."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from sparring.data.files import digest
from sparring.errors import UsageError, suggest
from sparring.interfaces.options import as_data
from sparring.kit.input_file import InputFile
from sparring.recipes.recipe import ModelSpec, Recipe
from sparring.runs.checkpoints import Checkpoint
from sparring.runs.folder import RunFolder

NO_EFFECT = ("concurrency", "retries")


def lineage(recipe: Recipe, checksums: Mapping[str, str], last: str) -> dict[str, Any]:
    """Everything that decides the models up to the end of the stage `last`.

    A file counts by its content, not its path. Critics count once a stage has asked them.
    """

    def model(spec: ModelSpec, role: str) -> dict[str, Any]:
        chosen = {"data": checksums[role], "tokenizer": as_data(spec.tokenizer)}
        if (language := getattr(spec.data.options, "language", "en")) != "en":
            chosen["language"] = language
        keys = as_data(spec.choice).items()
        return {key: value for key, value in keys if key not in NO_EFFECT} | chosen

    found: dict[str, Any] = {
        "seed": recipe.settings.seed,
        "generator": model(recipe.generator, "generator"),
        "stages": {},
    }
    for place, stage in enumerate(recipe.stages, start=1):
        judged = stage.strategy.component.uses_critics
        found["stages"][stage.name] = as_data(stage.strategy) | as_data(stage.settings)
        found["stages"][stage.name] |= {
            "place": place,
            "fitness": as_data(stage.fitness) if judged else None,
        }
        if judged:
            if any(later.strategy.component.replays for later in recipe.stages[place - 1 :]):
                found["stages"][stage.name]["kept_for_replay"] = True
            found["critics"] = {n: model(c, f"critic-{n}") for n, c in recipe.critics.items()}
        if stage.name == last:
            break
    return dict(_by_content(found, {str(file.path): file for file in recipe.files()}))


def _by_content(value: Any, files: Mapping[str, InputFile]) -> Any:
    """Put a digest in the place of each path, such as that of a file of vectors."""
    if isinstance(value, dict):
        return {key: _by_content(item, files) for key, item in value.items()}
    if isinstance(value, list):
        return [_by_content(item, files) for item in value]
    if isinstance(value, str) and value in files:
        return [digest(path) for path in files[value].matches()]
    return value


def stage_ends(request: str) -> tuple[str, str, dict[str, Checkpoint]]:
    """The two parts of `RUN:STAGE`, and the checkpoint of each stage that the run has finished."""
    path, _, last = request.rpartition(":")
    if not path:
        raise UsageError(f"--from takes RUN:STAGE, such as {request}:pretrain.")
    folder = RunFolder(path)
    folder.read_summary()
    ends = {each.stage: each for each in folder.checkpoints.all() if each.step is None}
    if last not in ends:
        raise UsageError(f"{path} has no finished stage {last!r}. {suggest(last, ends)}")
    return path, last, ends


def inheritance(
    request: str, recipe: Recipe, checksums: Mapping[str, str]
) -> dict[str, Checkpoint]:
    """The checkpoints that `RUN:STAGE` stands for, if this recipe would have made the same."""
    path, last, ends = stage_ends(request)
    names = [stage.name for stage in recipe.stages]
    if last not in names:
        raise UsageError(f"This recipe has no stage {last!r}. {suggest(last, names)}")
    ours = lineage(recipe, checksums, last)
    if differences := list(_differences(ends[last].manifest["lineage"], ours, "")):
        raise UsageError(
            "\n  ".join([f"{request} was trained with other settings:", *differences])
            + f"\nFor more steps: sparring resume {path} --more STEPS. To go on from its generator "
            f"with other settings or data: 'generator={{use: saved, run: {path}}}'."
        )
    wanted = names[: names.index(last) + 1]
    if lost := [name for name in wanted if name not in ends]:
        raise UsageError(f"{path} has lost the checkpoint of its stage {lost[0]!r}.")
    return {name: ends[name] for name in wanted}


def _differences(theirs: Any, ours: Any, key: str) -> Iterator[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for name in theirs | ours:
            yield from _differences(theirs.get(name), ours.get(name), f"{key}.{name}")
    elif theirs != ours and not (theirs is None and ours is False):  # a newer key, left off
        yield f"{key[1:]} is {theirs!r:.70} there and {ours!r:.70} here"
