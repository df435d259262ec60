"""A run folder, opened to sample, score and read results."""

from __future__ import annotations

import html
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt

from sparring.arguments import checked
from sparring.data.files import located, new_folder
from sparring.data.samples import Samples
from sparring.errors import RunError, UsageError, suggest
from sparring.interfaces.devices import pick_device
from sparring.interfaces.fitness import Fitness
from sparring.interfaces.generator import Generator, Limits
from sparring.interfaces.model import Exports
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.recipes.binding import Binder
from sparring.recipes.nodes import Node, Origin, parse
from sparring.recipes.recipe import Recipe, resolve
from sparring.recipes.registry import Registry
from sparring.runs.checkpoints import Checkpoint
from sparring.runs.folder import METRICS, SAMPLES, RunFolder
from sparring.runs.portable import rebuild
from sparring.runs.sampling import Sampling, as_prompts
from sparring.scoring.judge import StageJudge, records_of
from sparring.scoring.scorer import Scorer

REAL = "real texts"
"""The column of held-out texts. No stage can have this name."""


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
        return self._folder.records(METRICS, self._known(stage))

    def samples(self, stage: str | None = None) -> list[dict[str, Any]]:
        """The lines of samples.jsonl, for one stage or all."""
        return self._folder.records(SAMPLES, self._known(stage))

    def records(self, log: str, stage: str | None = None) -> list[dict[str, Any]]:
        """The lines of another log, such as `ancestry` or `alarms`."""
        return self._folder.records(log, stage)

    def sample(self, n: int = 10, **how: Any) -> list[str]:
        """New texts from the generator. It takes the keywords of `draw`."""
        return list(self.stream(n, **how))

    def stream(self, n: int, **how: Any) -> Iterator[str]:
        """As `sample`, a text at a time, for more than would fit in memory."""
        return (record["text"] for record in self.draw(n, **how))

    @checked
    def draw(
        self,
        n: NonNegativeInt,
        *,
        prompt: str = "",
        prompts: Sequence[str] | Samples | None = None,
        temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 1.0,
        top_k: PositiveInt | None = None,
        top_p: Annotated[float, Field(gt=0, le=1)] | None = None,
        max_length: PositiveInt | None = None,
        new: bool = False,
        unique: bool = False,
        guided: PositiveInt = 1,
        stage: str | None = None,
        seed: int | None = None,
    ) -> Iterator[dict[str, Any]]:
        """`n` records of a new `text`, for each of `prompts`, from the generator of `stage`.

        If the run's data has prompts, the texts are responses, by default to held-out prompts.
        Otherwise they begin with the prompt. `new` leaves out training texts, and `unique` repeats.
        With `guided`, each is the fittest of so many candidates, by the critics of that stage.
        With no `seed`, each call differs.
        """
        generator = self.generator(stage).within(Limits(top_k, top_p, max_length))
        known = self._folder.read_fingerprints() if new else None
        how = Sampling(
            generator, lambda: self._judge(stage), temperature, guided, max_length, known, unique
        )
        return how.records(n, as_prompts(prompt, prompts), None if seed is None else int(seed))

    def metrics(self) -> list[dict[str, Any]]:
        """A flat record of each stage's figures, ready for a data frame."""
        kept = ("strategy", "steps", "seconds", "critic_calls")
        return [
            {"stage": name, **{key: each[key] for key in kept}, **each["metrics"]}
            for name, each in self.summary["stages"].items()
        ]

    def texts(self, stage: str | None = None) -> list[dict[str, Any]]:
        """`samples` as flat records, ready for a data frame. A critic's column is `score/NAME`."""
        return [
            {key: value for key, value in each.items() if not isinstance(value, dict | list)}
            | {f"score/{name}": score for name, score in each["scores"].items()}
            for each in ({**record, "nearest": {}} for record in self.samples(stage))
        ]

    def _repr_html_(self) -> str | None:
        """A notebook shows its report, in a frame that may run nothing."""
        if not (page := self.path / "report.html").is_file():
            return None
        source, style = (
            html.escape(page.read_text("utf-8")),
            "width: 100%; height: 40rem; border: 0",
        )
        return f'<iframe sandbox style="{style}" srcdoc="{source}"></iframe>'

    def __repr__(self) -> str:
        return f"sparring.load({str(self.path)!r})"

    @checked
    def export(
        self, out: str | os.PathLike[str], *, critic: str | None = None, stage: str | None = None
    ) -> Path:
        """Write the generator, or a critic, as a new folder that transformers loads."""
        if critic is None:
            model = self.generator(stage).base
        else:
            part = self.export_critic(critic, stage)
            model = rebuild("critics", part, self.registry, self.device)
            model.load_state_dict(part["model"]["critic"])
        if not isinstance(model, Exports):
            raise UsageError(
                f"{type(model).__name__} is not a pretrained model, so it has no such form. Name "
                "a critic that is one, or use the run folder itself with `sparring.load`."
            )
        with new_folder(Path(out)) as folder:
            model.export(folder)
        return Path(out)

    def table(self) -> dict[str, dict[str, float]]:
        """Each figure by stage, less those that would not compare with the later stages' beside
        them: scores from a critic that has learned since, and another fitness. Held-out
        texts stand last, as `real texts`."""
        recipe, stages = self.recipe_data(), self.summary["stages"]
        rows: dict[str, dict[str, float]] = {
            key: {} for each in stages.values() for key in each["metrics"]
        }
        outdated: set[str] = set()
        fitnesses = []
        for name, result in reversed(stages.items()):
            fitnesses.append(recipe["stages"][name]["fitness"] or recipe["fitness"])
            for key, value in result["metrics"].items():
                if key not in outdated and (key != "fitness" or fitnesses[-1] == fitnesses[0]):
                    rows[key] = {name: value} | rows[key]
            # Format 1 did not record which had learned: any discriminator may have.
            unsure = [
                key.partition("/")[2] for key in result["metrics"] if key.startswith("accuracy/")
            ]
            for critic in result.get("learned", unsure if result["critic_calls"] else []):
                outdated |= {f"score/{critic}"} | (
                    set() if recipe["critics"][critic]["held_out"] else {"fitness"}
                )
        real: dict[str, float] = next(
            (e["real"]["metrics"] for e in stages.values() if "real" in e), {}
        )
        for name, critic in self.summary["critics"].items() if real else ():
            if "real_mean" in critic and f"train_accuracy/{name}" not in rows:
                real = real | {f"score/{name}": critic["real_mean"]}
        return {
            key: row | ({REAL: real[key]} if key in real else {})
            for key, row in rows.items()
            if row
        }

    @checked
    def best(self, n: NonNegativeInt = 10, *, stage: str | None = None) -> list[dict[str, Any]]:
        """The winners of a search, best first, with their scores. By default, the last search."""
        searches = [name for name, each in self.summary["stages"].items() if each["searched"]]
        if not searches:
            raise UsageError(f"{self.path} has no finished stage that searched, so no winners.")
        if stage is not None and stage not in searches:
            raise UsageError(f"{stage!r} is not a finished search. {suggest(stage, searches)}")
        records = self.samples(stage or searches[-1])
        if not (winners := [each for each in records if each["fitness"] is not None]):
            raise UsageError(
                f"The search has no winner: none of its {len(records)} texts has a fitness. Each "
                "was unscorable, or outside a critic's limit."
            )
        return winners[:n]

    @checked
    def score(
        self,
        texts: Sequence[str] | str | Samples,
        *,
        groups: Sequence[str | None] | None = None,
        prompts: Sequence[str | None] | None = None,
        stage: str | None = None,
    ) -> list[dict[str, Any]]:
        """Each text with its `scores`, `fitness` and any `remarks`, by the critics of `stage`."""
        judge = self._judge(stage)
        if not isinstance(texts, Samples):
            texts = Samples([texts] if isinstance(texts, str) else texts, groups, prompts)
        with seeded_globals(Stream("score"), self.device):
            records = records_of(texts, judge.scorecard(texts, Stream("score")))
        for name, scorer in judge.scorers.items():
            remarks = (
                scorer.critic.remarks(texts.in_group(scorer.group)) if scorer.real_scale else []
            )
            for record, remark in zip(records, remarks, strict=False):
                if remark:
                    record.setdefault("remarks", {})[name] = remark
        return records

    def generator(self, stage: str | None = None) -> Generator:
        """The generator as `stage` left it. By default, the latest that was saved."""
        checkpoint = self._checkpoint(stage)
        if (checkpoint, "generator") not in self._models:
            part = self._read(checkpoint, "generator")
            with self._naming_missing_plugins():
                model = rebuild("generators", part, self.registry, self.device)
            model.load_state_dict(part["model"])
            if model.base.tokenizer.prompt_length:
                model = model.answering({"train": Samples.from_records(self.samples()).blank()})
            self._models[checkpoint, "generator"] = model
        generator: Generator = self._models[checkpoint, "generator"]
        return generator

    def continuation(self, stage: str | None = None) -> dict[str, Any]:
        """What a recipe gives as its `generator` to go on from this run's."""
        checkpoint = self._checkpoint(stage)
        if checkpoint.step is not None:
            raise UsageError(f"The stage {checkpoint.stage!r} of {self.path} has not finished.")
        part = self._read(checkpoint, "generator")
        around = {each.pop("use"): each for each in part.get("wrappers", ())}
        start = f"{self.path.resolve()}:{checkpoint.stage}"
        return {
            **part["choice"],
            **around,
            "tokenizer": part["tokenizer"]["choice"],
            "continues": start,
        }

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
            raise UsageError(f"The critic {name!r} was not fitted yet at that stage.")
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

    def recipe(self, data: str | os.PathLike[str] | None = None) -> Recipe:
        """The whole recipe, which needs every plugin that the run used. `data` is a new path."""
        tree = self._recipe
        if data is not None:
            own = tree.value["data"]
            path = Node(str(located(Path(data), Path.cwd())), own.origin)
            moved = Node(own.value | {"path": path}, own.origin)
            tree = Node(tree.value | {"data": moved}, tree.origin)
        with self._naming_missing_plugins():
            return resolve(tree, self.registry)

    def recipe_data(self) -> dict[str, Any]:
        """The content of recipe.yaml."""
        return dict(self._recipe.data())

    @cached_property
    def _recipe(self) -> Node:
        path = self._folder.recipe
        if not path.is_file():
            raise UsageError(f"{self.path} is not a whole run folder: it has no recipe.yaml.")
        return parse(path.read_bytes(), Origin(str(path), self.path, line=1))

    def _known(self, stage: str | None) -> str | None:
        if stage is not None and stage not in (names := self._recipe.value["stages"].value):
            raise UsageError(f"{self.path} has no stage {stage!r}. {suggest(str(stage), names)}")
        return stage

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
            found = dict(checkpoint.read(part, self.device))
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

    def _judge(self, stage: str | None) -> StageJudge:
        checkpoint = self._checkpoint(stage)
        if not self._recipe.value["critics"].value:
            raise UsageError(f"{self.path} has no critics to score with.")
        with self._naming_missing_plugins():
            return StageJudge(self._scorers(checkpoint), self._fitness(checkpoint))

    def _scorers(self, checkpoint: Checkpoint) -> dict[str, Scorer]:
        scorers = {}
        for name, node in self._recipe.value["critics"].value.items():
            if (checkpoint, name, "critic") not in self._models:
                part = self._read(checkpoint, f"critic-{name}")
                critic = rebuild("critics", part, self.registry, self.device)
                if part["model"]:
                    critic.load_state_dict(part["model"]["critic"])
                self._models[checkpoint, name, "critic"] = critic, part["model"]
            critic, state = self._models[checkpoint, name, "critic"]
            keys = Binder(self.registry).placement("critics", node, type(critic.options))
            # The run's cap was for the run: these calls are the caller's own.
            scorers[name] = Scorer(name, critic, keys.model_copy(update={"max_calls": None}))
            if state:
                scorers[name].real_scale, scorers[name].group = state["real_scale"], state["group"]
        if not any(each.real_scale for each in scorers.values()):
            raise UsageError(f"No critic was fitted yet in the stage {checkpoint.stage!r}.")
        return scorers

    def _fitness(self, checkpoint: Checkpoint) -> Fitness:
        recipe = self._recipe.value
        own = recipe["stages"].value[checkpoint.stage].value["fitness"]
        binder = Binder(self.registry, recipe["critics"].value)
        fitness: Fitness = binder.choose(
            "fitness", own if own.value else recipe["fitness"], ()
        ).build()
        if checkpoint.has("fitness"):
            fitness.load_state_dict(checkpoint.read("fitness", self.device))
        return fitness

    @contextmanager
    def _naming_missing_plugins(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            advice = [
                f"The run used a plugin file. If you trust it, add: {plugin_flags([plugin])}"
                if plugin["file"]
                else "The run was given critics in Python. Give them again, as in `critics={...}`."
                if plugin["package"] == "python"
                else f"The run used the plugin {plugin['package']}, which is not loaded."
                for plugin in self.summary["plugins"]
                if plugin["package"] not in {each.package for each in self.registry.plugins}
            ]
            told = str(error).removeprefix("the command: checkpoint: ")
            raise UsageError("\n".join([told, *advice])) from None


def plugin_flags(plugins: Iterable[dict[str, Any]]) -> str:
    """The `--plugin` flags that load the files among a summary's `plugins`."""
    return " ".join(f"--plugin {shlex.quote(each['file'])}" for each in plugins if each["file"])
