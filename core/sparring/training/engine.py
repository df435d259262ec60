"""The engine: takes a recipe through its stages, saving and measuring on the way."""

from __future__ import annotations

import math
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np

from sparring.data.fingerprints import Fingerprints, of_training_texts
from sparring.data.samples import Samples
from sparring.errors import explained, explaining
from sparring.interfaces.component import restored, state_of
from sparring.interfaces.observer import Observer
from sparring.interfaces.options import Choice, find
from sparring.interfaces.strategy import Stage, Strategy
from sparring.interfaces.streams import Stream, seeded_globals
from sparring.recipes.layers import file_source
from sparring.recipes.recipe import Recipe, StagePlan
from sparring.runs.accounts import Accounts
from sparring.runs.checkpoints import Checkpoint, Pace
from sparring.runs.fits import SavedLoops
from sparring.runs.folder import SAMPLES, RunFolder
from sparring.runs.inheritance import lineage
from sparring.runs.journal import Journal
from sparring.runs.run import Run
from sparring.scoring.judge import BudgetSpent, StageJudge
from sparring.training.evaluation import MEASURED, Evaluator
from sparring.training.models import Models
from sparring.training.signals import Signals

MOST_IDLE_STEPS = 50
"""A stage that only critic calls limit ends after this many steps in a row that needed none."""


class Engine:
    """Runs or resumes the recipe of one run folder."""

    judge: StageJudge
    """The current stage's."""

    def __init__(
        self, recipe: Recipe, models: Models, run: Run, observers: Iterable[Observer]
    ) -> None:
        self.recipe, self.models, self.run = recipe, models, run
        self.folder = RunFolder(run.path)
        own = [choice.build() for choice in recipe.settings.observers]
        self.journal = Journal(self.folder, [*observers, *own])
        self.evaluator = Evaluator(recipe, models)
        self.watchers = [*self.evaluator.metrics, *own]
        self.signals, self.accounts = Signals(), Accounts()
        self.population: Samples | None = None
        self.history: list[dict[str, Any]] = []
        """The texts that strategies have had scored, for as long as a later stage replays them."""
        self.finished: dict[str, Any] = {}
        """The summary of each stage that is done."""

    def execute(self, inherited: Mapping[str, Checkpoint]) -> None:
        """Carry on from the latest checkpoint. `inherited` stages are taken from another run."""
        journal, doing = self.journal, "Starting the run"
        with explaining(doing), self.folder.writing(), self.signals.caught():
            try:
                with ExitStack() as stack:
                    journal.begin()
                    for name, scorer in self.models.scorers.items():
                        stack.enter_context(scorer.calls.kept_in(self.folder.calls / name))
                        scorer.on_failure = partial(journal.tell, "critic_failed", name)
                        scorer.critic.account = self.accounts[f"critics.{name}"]
                    self.models.generator.base.account = self.accounts["generator"]
                    stack.enter_context(self.accounts.kept_in(self.folder.calls / "usage.jsonl"))
                    stack.callback(self._summarise_critics)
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
                for observer in journal.observers:
                    doing = f"The observer {type(observer).__name__}"
                    journal.update(**observer.conclude(self.run))
                journal.update(status="finished")
                shutil.rmtree(self.folder.calls, ignore_errors=True)
            except KeyboardInterrupt:
                with suppress(OSError):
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
        if not self.folder.fingerprints.exists():
            self.folder.write_fingerprints(self._fingerprints())
        checkpoints = self.folder.checkpoints.all()
        if not checkpoints:
            self.folder.rewind({})
            for choice in find([plan.strategy.options for plan in self.recipe.stages[1:]], Choice):
                if choice.kind == "operators":
                    choice.component.try_out(choice.options, self.accounts.__getitem__)
            self.models.fit_generator()
            return None
        latest = checkpoints[-1]
        self.models.load(latest.read)
        self._restore_texts(latest)
        if latest.has("watchers"):
            restored(self.watchers, latest.read("watchers", self.models.device))
        self.finished = latest.manifest["stages"]
        self.folder.rewind(latest.manifest["logs"])
        self.journal.update(stages=self.finished)
        return latest

    def _fingerprints(self) -> Fingerprints:
        """Those of the texts that the generator learns, here or in a run that it goes on from."""
        own, earlier = of_training_texts(self.models.data), self.models.loader.earlier
        other = earlier and RunFolder(earlier.path.parent.parent)
        if not (other and other.fingerprints.exists()):
            return own
        return np.union1d(own, other.read_fingerprints())

    def _restore_texts(self, checkpoint: Checkpoint) -> None:
        saved = checkpoint.read("population")
        self.population = None if saved is None else Samples(**saved)
        if checkpoint.has("history"):
            self.history = checkpoint.read("history")
        if checkpoint.has("rewarded"):
            self.evaluator.rewarded.load_state_dict(checkpoint.read("rewarded"))

    def _train(self, index: int, plan: StagePlan, checkpoint: Checkpoint | None) -> None:
        judged = plan.strategy.component.uses_critics
        self.models.fit_critics(self._fitting, lambda each: judged or each.critic.tried_first)
        clock = time.monotonic() - (checkpoint.manifest["seconds"] if checkpoint else 0.0)
        stage, judge, device = self._stage(plan), self.judge, self.models.device
        with seeded_globals(stage.rng.fork("setup"), device):
            strategy: Strategy = plan.strategy.build(stage)
        idle = 0
        if checkpoint is not None:
            state = checkpoint.read("stage", device)
            stage.step, idle = state["step"], state["idle"]
            judge.load_state_dict(state["judge"])
            if checkpoint.has("fitness"):
                judge.fitness.load_state_dict(checkpoint.read("fitness", device))
            strategy.load_state_dict(state["strategy"])
        with seeded_globals(stage.rng.fork("start"), device):
            self.journal.tell("stage_started", stage)
        if checkpoint is None and plan.settings.evaluate_every:
            self.journal.log(stage.name, 0, self._glance(strategy))

        pace = Pace()
        with self.signals.deferred(), suppress(BudgetSpent):
            while not strategy.done and stage.step != stage.steps and judge.budget_spent < 1:
                if stage.steps is None and idle >= MOST_IDLE_STEPS:
                    break
                calls = judge.calls
                self._step(strategy, plan)
                idle = idle + 1 if judge.calls == calls else 0
                if (received := self.signals.received) or pace.due:
                    state = {"step": stage.step, "idle": idle, "judge": judge.state_dict()}
                    record = {"stages": self.finished, "seconds": time.monotonic() - clock}
                    with pace.saving():
                        parts = {"stage": state | {"strategy": strategy.state_dict()}}
                        self._save(index, stage.name, stage.step, record, parts)
                if received:
                    break
        if not stage.step and stage.steps != 0 and not strategy.done:
            if judge.budget == stage.critic_calls:
                raise plan.too_few_calls(f"more than {judge.budget:,}")
            stage.warn(
                "budget", f"No step was taken: one needs more than {judge.budget:,} critic calls."
            )
        cost = {
            "steps": stage.step,
            "seconds": round(time.monotonic() - clock, 3),
            "critic_calls": judge.calls,
            "unscorable": judge.unscorable,
            "failed": judge.failed,
            "learned": list(judge.rounds) if stage.step and strategy.uses_critics else [],
        }
        with seeded_globals(stage.rng.fork("finish"), device):
            outcome = cost | dict(strategy.finish() or {})
        self.population = strategy.population or self.population
        self._conclude(index, plan, stage, outcome, strategy.population)

    def _stage(self, plan: StagePlan) -> Stage:
        settings, models, journal = plan.settings, self.models, self.journal
        limits = [] if settings.steps is None else [settings.steps]
        if settings.epochs is not None:
            batches = math.ceil(len(models.data.base.encoded("train")) / settings.batch_size)
            limits.append(settings.epochs * batches)
        spent = [each["critic_calls"] for each in self.finished.values()]
        last: dict[str, Any] = next(reversed(self.finished.values()), {})
        searches = [each for each in self.finished.values() if each["searched"]]
        self.judge = StageJudge(
            models.scorers,
            plan.fitness.build(),
            stage=plan.name,
            budget=settings.critic_calls,
            frozen=settings.freeze,
            allowances=models.loader.allowances(spent),
        )
        if any(each.strategy.component.replays for each in self.recipe.stages[len(spent) :]):
            self.judge.history = self.history
        stage = Stage(
            name=plan.name,
            generator=models.generator,
            judge=self.judge,
            data=models.data,
            population=self.population,
            winners=searches[-1].get("winners") if searches else None,
            scored=Samples.from_records(self.history) if plan.strategy.component.replays else None,
            rng=Stream(self.recipe.settings.seed, "stage", plan.name),
            batch_size=settings.batch_size,
            steps=min(limits, default=None),
            critic_calls=settings.critic_calls,
            population_calls=last.get("population_calls", last.get("critic_calls", 0)),
            follows_search=last.get("searched", False),
            records=self.folder.records,
            read_texts=lambda path: [e.text for e in file_source(path, self.run.registry).read()],
            account=self.accounts.__getitem__,
            interrupt=self.signals.simulate,
            record=lambda log, rows: journal.record(log, plan.name, rows),
        )
        stage.warn = lambda kind, message: journal.warn(plan.name, stage.step, kind, message)
        return stage

    def _step(self, strategy: Strategy, plan: StagePlan) -> None:
        stage, every = strategy.stage, plan.settings.evaluate_every
        rng = stage.rng.fork("step", stage.step)
        with seeded_globals(rng, self.models.device):
            figures = dict(strategy.step(rng.fork("strategy")))
            if strategy.uses_critics:
                figures |= self.judge.train(self.models.real, stage.texts, rng.fork("critics"))
                figures["critic_calls"] = self.judge.calls
            stage.step += 1
            if every and stage.step % every == 0:
                figures = self._glance(strategy) | figures
            self.journal.log(stage.name, stage.step, figures)
            self.journal.tell("step_finished", stage, figures)

    def _glance(self, strategy: Strategy) -> dict[str, float]:
        stage, judge = strategy.stage, self.judge if strategy.uses_critics else None
        return self.evaluator.glance(
            strategy.population, judge, stage.rng.fork("glance", stage.step)
        )

    def _inherit(self, index: int, plan: StagePlan, source: Checkpoint) -> None:
        """Take a stage's outcome from another run, and measure it as this recipe would have."""
        consulted = any(each.strategy.component.uses_critics for each in self.recipe.stages[:index])
        self.models.load(source.read, critics=consulted)
        self._restore_texts(source)
        self.journal.copy_logs(source)
        theirs, stage = source.manifest["stages"][plan.name], self._stage(plan)
        if plan.strategy.component.uses_critics and source.has("fitness"):
            self.judge.fitness.load_state_dict(source.read("fitness", self.models.device))
        outcome = {key: value for key, value in theirs.items() if key not in MEASURED}
        self._conclude(index, plan, stage, outcome, self.population if theirs["searched"] else None)

    def _conclude(
        self,
        index: int,
        plan: StagePlan,
        stage: Stage,
        outcome: dict[str, Any],
        population: Samples | None,
    ) -> None:
        # A discriminator is fitted for measuring only where the next stage would fit it anyway.
        due = all(
            each.strategy.component.uses_critics for each in self.recipe.stages[index : index + 1]
        )
        self.models.fit_critics(self._fitting, lambda each: due or not each.waits)
        self.journal.announce(f"measuring {plan.name}")
        measured, records = self.evaluator.conclude(
            plan.name, population, self.judge, stage.rng.fork("end")
        )
        self.journal.tell("annotate", stage, records)
        self.journal.record(SAMPLES, plan.name, records)
        result = {"strategy": plan.strategy.name, **outcome, **measured}
        stages = self.finished | {plan.name: result}
        descent = lineage(self.recipe, self.models.loader.corpora.checksums(), plan.name)
        self._save(index, plan.name, None, {"stages": stages, "lineage": descent}, {})
        self.finished = stages
        self.journal.update(stages=stages)
        self._summarise_critics()
        self.journal.tell("stage_finished", plan.name, result)

    def _fitting(self, critic: str) -> SavedLoops:
        self.journal.announce(f"fitting the critic {critic}")
        show = partial(self.journal.tell, "progressed")
        return SavedLoops(self.folder.calls / f"{critic}.fit", self.models.device, show)

    def _summarise_critics(self) -> None:
        critics = {name: each.describe() for name, each in self.models.scorers.items()}
        self.journal.update(critics=critics, usage=self.accounts.totals())

    def _save(
        self,
        index: int,
        stage: str,
        step: int | None,
        record: dict[str, Any],
        parts: dict[str, Any],
    ) -> None:
        kept = self.population
        parts |= self.models.state_dict() | {
            "population": {"texts": kept.texts, **kept.details()} if kept else None,
            "fitness": self.judge.fitness.state_dict(),
            "history": self.history,
            "rewarded": self.evaluator.rewarded.state_dict(),
            "watchers": state_of(self.watchers),
        }
        record |= {"seed": self.recipe.settings.seed, "logs": self.folder.log_sizes()}
        self.folder.checkpoints.write(index, stage, step, record, parts, self.models.device)
