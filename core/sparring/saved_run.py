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
from sparring.errors import UsageError, suggest
from sparring.interfaces.generator import Generator
from sparring.judge import Judge
from sparring.options import Choice
from sparring.panel import Seat
from sparring.recipes.binding import Binder
from sparring.recipes.nodes import Node, Origin, from_data, parse
from sparring.recipes.recipe import Recipe, resolve
from sparring.registry import Registry
from sparring.samples import Samples
from sparring.storage.checkpoints import Checkpoint
from sparring.storage.folder import METRICS, SAMPLES, RunFolder
from sparring.streams import Stream, seeded_globals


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
        self._models: dict[tuple[Checkpoint, str], Any] = {}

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
        if n < 0 or not 0 < temperature < math.inf:
            raise UsageError("The temperature must be above 0, and the count at least 0.")
        generator = self.generator(stage)
        rng = Stream(secrets.randbits(64) if seed is None else seed, "sample")
        with seeded_globals(rng, self.device):
            return generator.sample(n, rng, temperature=temperature, prompt=prompt).texts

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
        own = self._recipe.value["stages"].value[checkpoint.stage].value["fitness"]
        fitness = self._choose("fitness", own if own.value else self._recipe.value["fitness"])
        samples, rng = (
            Samples([texts] if isinstance(texts, str) else texts, groups),
            Stream("score"),
        )
        with seeded_globals(rng, self.device):
            return Judge(seats, fitness.build()).scorecard(samples, rng).records(samples)

    def generator(self, stage: str | None = None) -> Generator:
        """The generator as `stage` left it. By default, the latest that was saved."""
        checkpoint = self._checkpoint(stage)
        if (checkpoint, "generator") not in self._models:
            choice = self._choose("generators", self._recipe.value["generator"])
            model, state = self._open(choice, checkpoint, "generator")
            model.load_state_dict(state)
            self._models[checkpoint, "generator"] = model
        generator: Generator = self._models[checkpoint, "generator"]
        return generator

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

    def _seat(self, checkpoint: Checkpoint, name: str, node: Node) -> Seat:
        part = f"critic-{name}"
        if (checkpoint, part) not in self._models:
            critic, state = self._open(self._choose("critics", node), checkpoint, part)
            if state is None:
                raise UsageError(f"The critic {name!r} is not fitted until the first stage ends.")
            self._models[checkpoint, part] = Seat(name, critic, node.value["held_out"].value)
            self._models[checkpoint, part].load_state_dict(state)
        seat: Seat = self._models[checkpoint, part]
        return seat

    def _open(self, choice: Choice, checkpoint: Checkpoint, part: str) -> tuple[Any, Any]:
        """A model with its tokenizer restored, and the state to load into it."""
        state = checkpoint.read(part)
        node = from_data(state["tokenizer"]["choice"], self._recipe.origin)
        tokenizer = self._choose("tokenizers", node).build()
        tokenizer.load_state_dict(state["tokenizer"]["state"])
        with seeded_globals(Stream("open"), self.device):
            return choice.build(tokenizer, self.device), state["model"]

    def _choose(self, kind: str, node: Node) -> Choice:
        # A saved model needs no corpus, and its tokenizer is saved beside it.
        own = {key: item for key, item in node.value.items() if key not in ("data", "tokenizer")}
        binder = Binder(self.registry, self._recipe.value["critics"].value)
        try:
            return binder.choose(kind, Node(own, node.origin), ())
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
