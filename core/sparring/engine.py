"""The engine: takes a recipe through its stages, saving and measuring on the way."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping
from typing import Any

from sparring.ensemble import Ensemble
from sparring.evaluation import Evaluator
from sparring.interfaces.observer import Observer
from sparring.interfaces.strategy import Stage, Strategy
from sparring.judge import BudgetSpent, Judge
from sparring.lineage import lineage
from sparring.recipes.recipe import Recipe, StagePlan
from sparring.samples import Samples
from sparring.saved_run import Run
from sparring.signals import Signals
from sparring.storage.checkpoints import Checkpoint
from sparring.storage.folder import METRICS, SAMPLES, RunFolder
from sparring.streams import Stream, seeded_globals

SECONDS_BETWEEN_CHECKPOINTS = 30.0
MOST_IDLE_STEPS = 50
"""A stage that only critic calls limit ends after this many steps in a row that needed none."""


class Engine:
    """Runs or resumes the recipe of one run folder."""

    def __init__(
        self, recipe: Recipe, ensemble: Ensemble, run: Run, observers: Iterable[Observer]
    ) -> None:
        self.recipe = recipe
        self.ensemble = ensemble
        self.run = run
        self.folder = RunFolder(run.path)
        self.summary = self.folder.read_summary()
        self.observers = [*observers, *(choice.build() for choice in recipe.settings.observers)]
        self.evaluator = Evaluator(recipe, ensemble)
        self.signals = Signals()
        self.population: Samples | None = None

    def execute(self, inherited: Mapping[str, Checkpoint]) -> None:
        """Carry on from the latest checkpoint. `inherited` stages are taken from another run."""
        with self.folder.writing(), self.signals.caught():
            try:
                self._set_status("running")
                self._tell("run_started", self.run)
                latest = self._restore()
                for index, plan in enumerate(self.recipe.stages, start=1):
                    if plan.name in inherited and plan.name not in self.summary["stages"]:
                        self._inherit(index, plan, inherited[plan.name])
                    elif plan.name not in self.summary["stages"]:
                        self._train(
                            index, plan, latest if latest and latest.index == index else None
                        )
                self._set_status("finished")
            except KeyboardInterrupt:
                self._set_status("interrupted")
                raise
            except Exception as error:
                self._set_status("failed", error=f"{type(error).__name__}: {error}")
                raise
            finally:
                self._tell("run_ended", self.run)

    def _restore(self) -> Checkpoint | None:
        checkpoints = self.folder.checkpoints.all()
        if not checkpoints:
            self.summary["stages"] = {}
            self.folder.rewind({})
            self.ensemble.fit_generator()
            return None
        latest = checkpoints[-1]
        self.ensemble.load(latest.read)
        self.population = _population(latest)
        self.summary["stages"] = latest.manifest["stages"]
        self.folder.rewind(latest.manifest["logs"])
        return latest

    def _train(self, index: int, plan: StagePlan, checkpoint: Checkpoint | None) -> None:
        clock = time.monotonic() - (checkpoint.manifest["seconds"] if checkpoint else 0.0)
        if plan.strategy.component.uses_critics:
            self.ensemble.fit_critics(self._announce)
        stage = self._stage(plan)
        with seeded_globals(stage.rng.fork("setup"), self.ensemble.device):
            strategy: Strategy = plan.strategy.build(stage)
        idle = 0
        if checkpoint is not None:
            state = checkpoint.read("stage")
            stage.step, idle = state["step"], state["idle"]
            stage.judge.load_state_dict(state["judge"])
            strategy.load_state_dict(state["strategy"])
        self._tell("stage_started", stage)
        if checkpoint is None and plan.settings.evaluate_every:
            self._log(stage, self._glance(strategy))

        saved_at = time.monotonic()
        with self.signals.deferred():
            while not strategy.done and stage.step != stage.steps and stage.judge.budget_spent < 1:
                if stage.steps is None and idle >= MOST_IDLE_STEPS:
                    break
                calls = stage.judge.calls
                try:
                    self._step(strategy, plan)
                except BudgetSpent:
                    break
                idle = idle + 1 if stage.judge.calls == calls else 0
                if (
                    self.signals.received
                    or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS
                ):
                    self._save_step(index, strategy, idle, time.monotonic() - clock)
                    saved_at = time.monotonic()
                if self.signals.received:
                    break
        with seeded_globals(stage.rng.fork("finish"), self.ensemble.device):
            strategy.finish()
        self.population = strategy.population
        cost = {
            "steps": stage.step,
            "seconds": round(time.monotonic() - clock, 3),
            "critic_calls": stage.judge.calls,
            "unscorable": stage.judge.unscorable,
        }
        self._conclude(index, plan, stage, cost)

    def _stage(self, plan: StagePlan) -> Stage:
        settings, ensemble = plan.settings, self.ensemble
        limits = [] if settings.steps is None else [settings.steps]
        if settings.epochs is not None:
            batches = math.ceil(len(ensemble.data.encoded("train")) / settings.batch_size)
            limits.append(settings.epochs * batches)
        judge = Judge(
            ensemble.seats,
            plan.fitness.build(),
            budget=settings.critic_calls,
            frozen=settings.freeze,
        )
        return Stage(
            name=plan.name,
            generator=ensemble.generator,
            judge=judge,
            data=ensemble.data,
            population=self.population,
            rng=Stream(self.recipe.settings.seed, "stage", plan.name),
            batch_size=settings.batch_size,
            steps=min(limits, default=None),
        )

    def _step(self, strategy: Strategy, plan: StagePlan) -> None:
        stage = strategy.stage
        rng = stage.rng.fork("step", stage.step)

        def forge(count: int, stream: Stream) -> Samples:
            population = strategy.population
            return (
                population.draw(count, stream.numpy)
                if population
                else self.ensemble.forge(count, stream)
            )

        with seeded_globals(rng, self.ensemble.device):
            figures = dict(strategy.step(rng.fork("strategy")))
            if strategy.uses_critics:
                figures |= stage.judge.train(self.ensemble.views, forge, rng.fork("critics"))
                figures["critic_calls"] = stage.judge.calls
        stage.step += 1
        if plan.settings.evaluate_every and stage.step % plan.settings.evaluate_every == 0:
            figures = self._glance(strategy) | figures
        self._log(stage, figures)
        self._tell("step_finished", stage, figures)

    def _glance(self, strategy: Strategy) -> dict[str, float]:
        stage = strategy.stage
        judge = stage.judge if strategy.uses_critics else None
        return self.evaluator.glance(
            strategy.population, judge, stage.rng.fork("glance", stage.step)
        )

    def _inherit(self, index: int, plan: StagePlan, source: Checkpoint) -> None:
        """Take a stage's outcome from another run, and measure it as this recipe would have."""
        consulted = any(each.strategy.component.uses_critics for each in self.recipe.stages[:index])
        self.ensemble.load(source.read, critics=consulted)
        self.population = _population(source)
        self.folder.append(
            METRICS, RunFolder(source.path.parent.parent).records(METRICS, plan.name)
        )
        result = source.manifest["stages"][plan.name]
        cost = {key: result[key] for key in ("steps", "seconds", "critic_calls", "unscorable")}
        self._conclude(index, plan, self._stage(plan), cost)

    def _conclude(self, index: int, plan: StagePlan, stage: Stage, cost: dict[str, Any]) -> None:
        self.ensemble.fit_critics(self._announce)
        self._announce(f"measuring {plan.name}")
        result, records = self.evaluator.conclude(
            self.population, stage.judge, stage.rng.fork("end")
        )
        self.folder.append(SAMPLES, ({"stage": plan.name, **record} for record in records))
        result = {"strategy": plan.strategy.name, **cost, **result}
        stages = self.summary["stages"] | {plan.name: result}
        descent = lineage(self.recipe, self.ensemble.checksums(), plan.name)
        self._save(index, plan.name, None, {"stages": stages, "lineage": descent}, {})
        self.summary["stages"] = stages
        self.folder.write_summary(self.summary)
        self._tell("stage_finished", plan.name, result)

    def _save_step(self, index: int, strategy: Strategy, idle: int, seconds: float) -> None:
        stage = strategy.stage
        state = {
            "step": stage.step,
            "idle": idle,
            "judge": stage.judge.state_dict(),
            "strategy": strategy.state_dict(),
        }
        record = {"stages": self.summary["stages"], "seconds": seconds}
        self._save(index, stage.name, stage.step, record, {"stage": state})

    def _save(
        self,
        index: int,
        stage: str,
        step: int | None,
        record: dict[str, Any],
        parts: dict[str, Any],
    ) -> None:
        population = self.population
        parts["population"] = (population.texts, population.groups) if population else None
        record |= {"seed": self.recipe.settings.seed, "logs": self.folder.log_sizes()}
        self.folder.checkpoints.write(
            index, stage, step, record, self.ensemble.state_dict() | parts
        )

    def _log(self, stage: Stage, figures: Mapping[str, float]) -> None:
        if figures:
            numbers = {
                name: value
                if isinstance(value, int)
                else float(value)
                if math.isfinite(value)
                else None
                for name, value in figures.items()
            }
            self.folder.append(METRICS, [{"stage": stage.name, "step": stage.step, **numbers}])

    def _set_status(self, status: str, error: str | None = None) -> None:
        self.summary |= {"status": status, "error": error}
        self.folder.write_summary(self.summary)

    def _announce(self, task: str) -> None:
        self._tell("working", task)

    def _tell(self, event: str, *details: Any) -> None:
        for observer in self.observers:
            getattr(observer, event)(*details)


def _population(checkpoint: Checkpoint) -> Samples | None:
    saved = checkpoint.read("population")
    return None if saved is None else Samples(*saved)
