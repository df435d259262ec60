"""Turns a sweep's arguments into the runs to make, controls included."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, get_args

import sparring
from sparring_plugins.strategies.best_of_n import BestOfN

MOST_RUNS = 10_000


@dataclass(frozen=True)
class Point:
    """One run of the grid."""

    settings: Mapping[str, str]
    """The values that differ across the grid, as they were typed."""
    seed: int
    recipe: "sparring.Recipe | None"
    problem: str | None = None
    """Why there is no recipe."""
    control: str = ""
    of: "Point | None" = field(default=None, compare=False)
    """The run that this is a control for."""
    name: str = ""
    matched_stages: tuple[str, ...] = ()
    """The stages in which this control gets as many critic calls as that run took."""


def alternatives(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    values, depth = [""], 0
    for piece in re.findall(r"""(?<![^\s,:\[{])(?:"(?:\\.|[^"])*"|'[^']*')|.""", text, re.DOTALL):
        depth += (piece in ("[", "{")) - (piece in ("]", "}"))
        if piece == "," and not depth:
            values.append("")
        else:
            values[-1] += piece
    return list(dict.fromkeys(value.strip() for value in values))


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _component_at(recipe: "sparring.Recipe", path: str) -> Any:
    """The choice at a key such as `generator` or `stages.pretrain`, or None."""
    kind, _, name = path.partition(".")
    if kind == "stages":  # a stage in a loop is known by its first turn
        return next(
            (p.strategy for p in recipe.stages if p.name == name.replace(".stages.", "-1-")), None
        )
    if kind == "critics":
        return recipe.critics[name].choice if name in recipe.critics else None
    found = getattr(recipe.settings, path, None)
    return found if isinstance(found, sparring.Choice) else None


def _shared(old: "sparring.Choice", new: "sparring.Choice") -> dict[str, Any]:
    """The options that were set for one component, and that the other has with the same type."""

    def kinds(choice: "sparring.Choice", name: str) -> set[Any]:
        fields = type(choice.options).model_fields
        found = [fields[name].annotation] if name in fields else []
        for each in found:
            found += get_args(each)
        return {each for each in found if isinstance(each, type)} - {type(None)}

    names = old.options.model_fields_set - new.options.model_fields_set
    return {
        n: sparring.as_data(getattr(old.options, n))
        for n in sorted(names)
        if kinds(new, n) and kinds(old, n) == kinds(new, n)
    }


class Grid:
    """Resolves recipes with one set of plugins, and names runs after all that decides them."""

    def __init__(self, data: str | None, plugins: Sequence[str]) -> None:
        self.data, self.plugins = data, plugins
        self._digests: dict[Any, str] = {}

    def points(self, words: Sequence[str], seeds: int, controls: bool) -> list[Point]:
        axes = {"recipe": [word for word in words if "=" not in word]}
        for key, _, text in (word.partition("=") for word in words if "=" in word):
            if key in axes:
                raise sparring.UsageError(f"{key} is given twice. Write {key}=a,b to try several.")
            axes[key] = alternatives(text)
        if not axes["recipe"]:
            raise sparring.UsageError("Name a recipe to sweep.")
        offsets = range(1 if "seed" in axes else seeds)
        points: list[Point] = []
        for *values, offset in product(*axes.values(), offsets):
            if len(points) > MOST_RUNS:
                raise sparring.UsageError(f"A sweep may have at most {MOST_RUNS:,} runs.")
            chosen = dict(zip(axes, map(str, values), strict=True))
            settings = {k: v for k, v in chosen.items() if len(axes[k]) > 1 and k != "seed"}
            source, overrides = chosen.pop("recipe"), [f"{k}={v}" for k, v in chosen.items()]
            try:
                recipe = self._arm(source, overrides, settings.keys())
                seed = recipe.settings.seed + int(str(offset))
                point = self._named(Point(settings, seed, None), recipe.as_data() | {"seed": seed})
                points += [point, *(self._controls(point) if controls else ())]
            except sparring.UsageError as error:
                points.append(Point(settings, int(str(offset)), None, str(error)))
        return points

    def _arm(self, source: str, overrides: list[str], varied: Collection[str]) -> "sparring.Recipe":
        """A new `use` drops the old component's options. Arms must be alike, so where a sweep
        varies a component, each gets the options that were set and that it has too."""

        def resolved(words: Sequence[str]) -> "sparring.Recipe":
            return sparring.check(source, words, data=self.data, plugins=self.plugins, read=False)

        words: list[str] = []
        for place, word in enumerate(overrides):
            key, carried = word.partition("=")[0], []
            if key in varied:
                path, rest = key.removesuffix(".use"), overrides[place + 1 :]
                new = _component_at(resolved([*words, word, *rest]), path)
                with suppress(sparring.UsageError):  # the recipe may be whole only with this word
                    old = new and _component_at(
                        resolved([*words, *(e for e in rest if not e.startswith(f"{path}."))]), path
                    )
                    if new and old and old.name != new.name:
                        carried = [
                            f"{path}.{name}={json.dumps(value)}"
                            for name, value in _shared(old, new).items()
                        ]
            words += [word, *carried]
        return resolved(words)

    def resolve(self, data: Mapping[str, Any]) -> "sparring.Recipe":
        return sparring.check(data, plugins=self.plugins, read=False)

    def digest(self, file: "sparring.InputFile") -> str:
        """Of a file's content, which is downloaded first if need be."""
        if file.path not in self._digests:
            file.fetch()
            self._digests[file.path] = fingerprint(
                [sparring.digest(path) for path in file.matches()]
            )
        return self._digests[file.path]

    def _named(self, point: Point, data: Mapping[str, Any]) -> Point:
        recipe = self.resolve(data)
        # The name holds nothing that depends on the rest of the grid, which may grow.
        plugins = sorted(str(each.version) for each in recipe.plugins if each.file)
        mark = fingerprint([recipe.as_data(), [*map(self.digest, recipe.files())], plugins])[:10]
        return replace(
            point, recipe=recipe, name=f"{point.control or 'run'}-{mark}-seed{point.seed}"
        )

    def _controls(self, point: Point) -> Iterator[Point]:
        assert point.recipe is not None
        data, plans = point.recipe.as_data(), point.recipe.stages
        data["evaluation"]["set_size"] = max(
            point.recipe.set_size, 2
        )  # so that its figures compare
        changes: dict[str, dict[str, Any]] = {"constant": {}, "shuffled": {}, "best_of_n": {}}
        for plan in plans:
            kind, own = plan.strategy.component, data["stages"][plan.name]
            if kind.searches and not issubclass(kind, BestOfN):
                shared = (
                    "population",
                    "min_length",
                    "max_length",
                    "copies",
                    "source",
                    "fitness",
                    "freeze",
                )
                kept = {key: own[key] for key in shared if key in own}
                # The runner sets `critic_calls` to what the search took, once that is known.
                changes["best_of_n"][plan.name] = kept | {"use": "best_of_n", "critic_calls": 1}
            elif kind.uses_critics and not kind.searches and plan.fitness.component.needs_critics:
                constant = {"fitness": "constant", **getattr(kind, "under_constant_reward", {})}
                changes["constant"][plan.name] = own | constant
                changes["shuffled"][plan.name] = own | {
                    "fitness": {"use": "shuffled", "of": sparring.as_data(plan.fitness)}
                }
        names = [plan.name for plan in plans]
        for control, changed in changes.items():
            if changed:
                kept_names = names[: names.index(list(changed)[-1]) + 1]
                stages = {name: changed.get(name, data["stages"][name]) for name in kept_names}
                found = self._named(
                    replace(point, control=control, of=point), data | {"stages": stages}
                )
                matched = tuple(
                    p.name for p in plans if p.name in changed and p.strategy.component.searches
                )
                suffix = f"-of-{point.name.split('-')[1]}" if matched else ""
                yield replace(found, name=found.name + suffix, matched_stages=matched)
