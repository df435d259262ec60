"""The engine: takes a recipe through its stages, saving and measuring on the way."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping
from typing import Any

from sparring.ensemble import Ensemble
from sparring.errors import explained
from sparring.evaluation import MEASURED, Evaluator
from sparring.inheritance import lineage
from sparring.interfaces.observer import Observer
from sparring.interfaces.strategy import Stage, Strategy
from sparring.journal import Journal
from sparring.judge import BudgetSpent, Judge
from sparring.recipes.recipe import Recipe, StagePlan
from sparring.samples import Samples
from sparring.saved_run import Run
from sparring.signals import Signals
from sparring.storage.checkpoints import Checkpoint
from sparring.storage.folder import SAMPLES, RunFolder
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
        own = (choice.build() for choice in recipe.settings.observers)
        self.journal = Journal(self.folder, [*observers, *own])
        self.evaluator = Evaluator(recipe, ensemble)
        self.signals = Signals()
        self.population: Samples | None = None
        self.finished: dict[str, Any] = {}
        """The summary of each stage that is done."""

    def execute(self, inherited: Mapping[str, Checkpoint]) -> None:
        """Carry on from the latest checkpoint. `inherited` stages are taken from another run."""
        journal, doing = self.journal, "Starting the run"
        with self.folder.writing(), self.signals.caught():
            try:
                journal.begin()
                journal.tell("run_started", self.run)
                latest = self._restore()
                for index, plan in enumerate(self.recipe.stages, start=1):
                    doing = f"The stage {plan.name!r} ({plan.strategy.name})"
                    if plan.name in self.finished:
                        continue
                    if plan.name in inherited:
                        self._inherit(index, plan, inherited[plan.name])
                    else:
                        self._train(
                            index, plan, latest if latest and latest.index == index else None
                        )
                self._summarise()
                for observer in journal.observers:
                    doing = f"The observer {type(observer).__name__}"
                    journal.update(**observer.conclude(self.run))
                journal.update(status="finished")
            except KeyboardInterrupt:
                journal.update(status="interrupted")
                raise
            except Exception as error:
                told = explained(error, doing)
                journal.fail(str(told), error)
                if told is error:
                    raise
                raise told from error
            finally:
                journal.tell("run_ended", self.run)

    def _restore(self) -> Checkpoint | None:
        checkpoints = self.folder.checkpoints.all()
        if not checkpoints:
            self.folder.rewind({})
            self.ensemble.fit_generator()
            return None
        latest = checkpoints[-1]
        self.ensemble.load(latest.read)
        self.population = _population(latest)
        self.finished = latest.manifest["stages"]
        self.folder.rewind(latest.manifest["logs"])
        self._summarise()
        return latest

    def _train(self, index: int, plan: StagePlan, checkpoint: Checkpoint | None) -> None:
        if plan.strategy.component.uses_critics:
            self.ensemble.fit_critics(self.journal.announce)
        clock = time.monotonic() - (checkpoint.manifest["seconds"] if checkpoint else 0.0)
        stage, device = self._stage(plan), self.ensemble.device
        with seeded_globals(stage.rng.fork("setup"), device):
            strategy: Strategy = plan.strategy.build(stage)
        idle = 0
        if checkpoint is not None:
            state = checkpoint.read("stage")
            stage.step, idle = state["step"], state["idle"]
            stage.judge.load_state_dict(state["judge"])
            strategy.load_state_dict(state["strategy"])
        with seeded_globals(stage.rng.fork("start"), device):
            self.journal.tell("stage_started", stage)
        if checkpoint is None and plan.settings.evaluate_every:
            self.journal.log(stage.name, 0, self._glance(strategy))

        save_at = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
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
                received, now = self.signals.received, time.monotonic()
                if received or now >= save_at:
                    self._save_step(index, strategy, idle, now - clock)
                    # A large model is saved less often, so that saving stays a small share.
                    pause = SECONDS_BETWEEN_CHECKPOINTS * max(time.monotonic() - now, 1)
                    save_at = time.monotonic() + pause
                if received:
                    break
        cost = {
            "steps": stage.step,
            "seconds": round(time.monotonic() - clock, 3),
            "critic_calls": stage.judge.calls,
            "unscorable": stage.judge.unscorable,
        }
        with seeded_globals(stage.rng.fork("finish"), device):
            outcome = cost | dict(strategy.finish() or {})
        self.population = strategy.population or self.population
        self._conclude(index, plan, stage, outcome, strategy.population)

    def _stage(self, plan: StagePlan) -> Stage:
        settings, ensemble, journal = plan.settings, self.ensemble, self.journal
        limits = [] if settings.steps is None else [settings.steps]
        if settings.epochs is not None:
            batches = math.ceil(len(ensemble.data.lessons.encoded("train")) / settings.batch_size)
            limits.append(settings.epochs * batches)
        judge = Judge(
            ensemble.seats,
            plan.fitness.build(),
            budget=settings.critic_calls,
            frozen=settings.freeze,
        )
        stage = Stage(
            name=plan.name,
            generator=ensemble.generator,
            judge=judge,
            data=ensemble.data,
            population=self.population,
            rng=Stream(self.recipe.settings.seed, "stage", plan.name),
            batch_size=settings.batch_size,
            steps=min(limits, default=None),
            follows_search=any(each["searched"] for each in list(self.finished.values())[-1:]),
            interrupt=self.signals.simulate,
            record=lambda log, rows: journal.record(log, plan.name, rows),
        )
        stage.warn = lambda kind, message: journal.warn(plan.name, stage.step, kind, message)
        return stage

    def _step(self, strategy: Strategy, plan: StagePlan) -> None:
        stage, views = strategy.stage, self.ensemble.library.views
        rng = stage.rng.fork("step", stage.step)
        with seeded_globals(rng, self.ensemble.device):
            figures = dict(strategy.step(rng.fork("strategy")))
            if strategy.uses_critics:
                figures |= stage.judge.train(views, stage.texts, rng.fork("critics"))
                figures["critic_calls"] = stage.judge.calls
            stage.step += 1
            if plan.settings.evaluate_every and stage.step % plan.settings.evaluate_every == 0:
                figures = self._glance(strategy) | figures
            self.journal.log(stage.name, stage.step, figures)
            self.journal.tell("step_finished", stage, figures)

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
        self.journal.copy_logs(source)
        theirs = source.manifest["stages"][plan.name]
        outcome = {key: value for key, value in theirs.items() if key not in MEASURED}
        population = self.population if theirs["searched"] else None
        self._conclude(index, plan, self._stage(plan), outcome, population)

    def _conclude(
        self,
        index: int,
        plan: StagePlan,
        stage: Stage,
        outcome: dict[str, Any],
        population: Samples | None,
    ) -> None:
        self.ensemble.fit_critics(self.journal.announce)
        self.journal.announce(f"measuring {plan.name}")
        measured, records = self.evaluator.conclude(
            plan.name, population, stage.judge, stage.rng.fork("end")
        )
        self.journal.tell("annotate", stage, records)
        self.journal.record(SAMPLES, plan.name, records)
        result = {"strategy": plan.strategy.name, **outcome, **measured}
        stages = self.finished | {plan.name: result}
        descent = lineage(self.recipe, self.ensemble.library.checksums(), plan.name)
        self._save(index, plan.name, None, {"stages": stages, "lineage": descent}, {})
        self.finished = stages
        self._summarise()
        self.journal.tell("stage_finished", plan.name, result)

    def _summarise(self) -> None:
        critics = {
            name: {"held_out": seat.held_out, "real_mean": scale[0], "real_spread": scale[1]}
            | seat.critic.describe()
            for name, seat in self.ensemble.seats.items()
            if (scale := seat.real_scale)
        }
        self.journal.update(stages=self.finished, critics=critics)

    def _save_step(self, index: int, strategy: Strategy, idle: int, seconds: float) -> None:
        stage = strategy.stage
        state = {
            "step": stage.step,
            "idle": idle,
            "judge": stage.judge.state_dict(),
            "strategy": strategy.state_dict(),
        }
        record = {"stages": self.finished, "seconds": seconds}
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


def _population(checkpoint: Checkpoint) -> Samples | None:
    saved = checkpoint.read("population")
    return None if saved is None else Samples(*saved)
