"""A run folder, opened to sample, score and read results."""

from __future__ import annotations

import math
import os
import secrets
import shlex
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from sparring.ensemble import pick_device
from sparring.errors import RunError, UsageError, suggest
from sparring.essays import Essayist, EssayTokenizer
from sparring.interfaces.generator import Generator
from sparring.judge import Judge
from sparring.options import Choice
from sparring.panel import Seat
from sparring.portable import rebuild
from sparring.recipes.binding import Binder
from sparring.recipes.nodes import Node, Origin, parse
from sparring.recipes.recipe import Recipe, resolve
from sparring.registry import Registry
from sparring.samples import Samples
from sparring.storage.checkpoints import Checkpoint
from sparring.storage.folder import METRICS, SAMPLES, RunFolder
from sparring.streams import Stream, seeded_globals

GREEDY = 1e-6
"""The temperature that stands for 0, at which the likeliest token is always taken."""


class Run:
    """A run, finished or not. It needs no training file, and only the plugins that a call uses."""

    def __init__(
        self, path: str | os.PathLike[str], registry: Registry, device: str = "auto"
    ) -> None:
        self._folder = RunFolder(path)
        self._folder.read_summary()
        self.path = self._folder.path
        self.registry = registry
        self.device = pick_device(device)
        self._models: dict[tuple[Any, ...], Any] = {}

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json, as it is now."""
        return self._folder.read_summary()

    def log(self, stage: str | None = None) -> list[dict[str, Any]]:
        """The lines of metrics.jsonl, for one stage or all."""
        return self._folder.records(METRICS, stage)

    def samples(self, stage: str | None = None) -> list[dict[str, Any]]:
        """The lines of samples.jsonl, for one stage or all."""
        return self._folder.records(SAMPLES, stage)

    def records(self, log: str, stage: str | None = None) -> list[dict[str, Any]]:
        """The lines of another log, such as `ancestry` or `alarms`."""
        return self._folder.records(log, stage)

    def sample(
        self,
        n: int = 10,
        *,
        prompt: str = "",
        temperature: float = 1.0,
        stage: str | None = None,
        seed: int | None = None,
    ) -> list[str]:
        """New texts from the generator as `stage` left it. With no `seed`, each call differs."""
        if n < 0 or not 0 <= temperature < math.inf:
            raise UsageError("The temperature and the count must be numbers, and not below 0.")
        generator = self.generator(stage)
        rng = Stream(secrets.randbits(64) if seed is None else seed, "sample")
        with seeded_globals(rng, self.device):
            return generator.sample(
                n, rng, temperature=max(temperature, GREEDY), prompt=prompt
            ).texts

    def best(self, n: int = 10, *, stage: str | None = None) -> list[dict[str, Any]]:
        """The winners of a search, best first, with their scores. By default, the last search."""
        searches = [name for name, each in self.summary["stages"].items() if each["searched"]]
        if not searches:
            raise UsageError(f"{self.path} has no finished stage that searched, so no winners.")
        if stage is not None and stage not in searches:
            raise UsageError(f"{stage!r} is not a finished search. {suggest(stage, searches)}")
        return self.samples(stage or searches[-1])[:n]

    def score(
        self,
        texts: Sequence[str],
        *,
        groups: Sequence[str | None] | None = None,
        stage: str | None = None,
    ) -> list[dict[str, Any]]:
        """`text`, `scores` by critic and `fitness` for each text, as `stage` left the critics."""
        checkpoint = self._checkpoint(stage)
        critics = self._recipe.value["critics"].value
        if not critics:
            raise UsageError(f"{self.path} has no critics to score with.")
        seats = {name: self._seat(checkpoint, name, node) for name, node in critics.items()}
        fitness, rng = self._fitness(checkpoint.stage), Stream("score")
        samples = Samples([texts] if isinstance(texts, str) else texts, groups)
        with seeded_globals(rng, self.device):
            return Judge(seats, fitness.build()).scorecard(samples, rng).records(samples)

    def generator(self, stage: str | None = None) -> Generator:
        """The generator as `stage` left it. By default, the latest that was saved."""
        checkpoint = self._checkpoint(stage)
        if (checkpoint, "generator") not in self._models:
            part = self._read(checkpoint, "generator")
            model = self._rebuild("generators", part)
            model.load_state_dict(part["model"])
            if part["sentences"]:
                model = Essayist(model, EssayTokenizer(model.tokenizer, part["sentences"]))
            self._models[checkpoint, "generator"] = model
        generator: Generator = self._models[checkpoint, "generator"]
        return generator

    def export_critic(self, name: str | None = None, stage: str | None = None) -> dict[str, Any]:
        """A critic as plain data, for `rebuild`. Its name is optional where there is only one."""
        names = list(self._recipe.value["critics"].value)
        name = names[0] if name is None and len(names) == 1 else name
        if name not in names:
            raise UsageError(
                f"Say which critic of {self.path} is meant. {suggest(name or '', names)}"
            )
        part = self._read(self._checkpoint(stage), f"critic-{name}")
        if part["model"] is None:
            raise UsageError(f"The critic {name!r} is not fitted until the first stage ends.")
        return part

    def changed_plugins(self) -> list[str]:
        """A sentence for each plugin that is not as it was when the run began."""
        now = {plugin.package: plugin.version for plugin in self.registry.plugins}
        return [
            f"The plugin {each['file'] or name} has changed since {self.path} began."
            for each in self.summary["plugins"]
            if (name := each["package"]) != "sparring"
            and now.get(name, each["version"]) != each["version"]
        ]

    def recipe(self) -> Recipe:
        """The whole recipe, which needs every plugin that the run used."""
        try:
            return resolve(self._recipe, self.registry)
        except UsageError as error:
            raise self._with_plugins_needed(error) from None

    def recipe_data(self) -> dict[str, Any]:
        """The content of recipe.yaml."""
        return dict(self._recipe.data())

    @cached_property
    def _recipe(self) -> Node:
        path = self._folder.recipe
        if not path.is_file():
            raise UsageError(f"{self.path} is not a whole run folder: it has no recipe.yaml.")
        return parse(path.read_bytes(), Origin(str(path), self.path, line=1))

    def _checkpoint(self, stage: str | None) -> Checkpoint:
        checkpoints = self._folder.checkpoints.all()
        if not checkpoints:
            raise UsageError(f"{self.path} has no checkpoint yet.")
        by_stage = {checkpoint.stage: checkpoint for checkpoint in checkpoints}
        if stage is not None and stage not in by_stage:
            raise UsageError(f"{self.path} has no stage {stage!r}. {suggest(stage, by_stage)}")
        return checkpoints[-1] if stage is None else by_stage[stage]

    def _read(self, checkpoint: Checkpoint, part: str) -> dict[str, Any]:
        try:
            found = dict(checkpoint.read(part))
        except RunError:
            if checkpoint.path.exists():
                raise
            # A run in progress has just replaced its latest step.
            return self._read(self._checkpoint(checkpoint.stage), part)
        # recipe.yaml has the last word on where a model's folder is, so that one can be moved.
        role, _, name = part.partition("-")
        chosen = self.recipe_data()["critics"][name] if name else self.recipe_data()[role]
        return found | {
            "choice": {key: chosen.get(key, old) for key, old in found["choice"].items()}
        }

    def _seat(self, checkpoint: Checkpoint, name: str, node: Node) -> Seat:
        if (checkpoint, name, "critic") not in self._models:
            part, keys = self.export_critic(name, checkpoint.stage), node.data()
            seat = Seat(
                name,
                self._rebuild("critics", part),
                held_out=keys["held_out"],
                forgiving=keys["on_error"] != "stop",
            )
            seat.load_state_dict(part["model"])
            self._models[checkpoint, name, "critic"] = seat
        found: Seat = self._models[checkpoint, name, "critic"]
        return found

    def _rebuild(self, kind: str, part: dict[str, Any]) -> Any:
        try:
            return rebuild(kind, part, self.registry, self.device)
        except UsageError as error:
            raise self._with_plugins_needed(error) from None

    def _fitness(self, stage: str) -> Choice:
        recipe = self._recipe.value
        own = recipe["stages"].value[stage].value["fitness"]
        binder = Binder(self.registry, recipe["critics"].value)
        try:
            return binder.choose("fitness", own if own.value else recipe["fitness"], ())
        except UsageError as error:
            raise self._with_plugins_needed(error) from None

    def _with_plugins_needed(self, error: UsageError) -> UsageError:
        advice = [
            f"The run used a plugin file. If you trust it, add: {plugin_flags([plugin])}"
            if plugin["file"]
            else f"The run used the plugin {plugin['package']}, which is not loaded."
            for plugin in self.summary["plugins"]
            if plugin["package"] not in {each.package for each in self.registry.plugins}
        ]
        return UsageError("\n".join([str(error), *advice]))


def plugin_flags(plugins: Iterable[dict[str, Any]]) -> str:
    """The `--plugin` flags that load the files among a summary's `plugins`."""
    return " ".join(f"--plugin {shlex.quote(each['file'])}" for each in plugins if each["file"])
