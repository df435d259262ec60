import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

import sparring
from toys import critic_of, outcome, plugin, received


class Stop(sparring.Observer):
    """Ends a run after a given step, by a signal or as a crash would."""

    def __init__(self, stage, step, signal_number=None):
        self.at, self.signal_number = (stage, step), signal_number

    def step_finished(self, stage, figures):
        if (stage.name, stage.step) == self.at:
            if self.signal_number is None:
                raise RuntimeError("crash")
            os.kill(os.getpid(), self.signal_number)


def test_the_same_seed_gives_the_same_run_and_another_does_not(recipe, finished):
    assert outcome(sparring.run(recipe)) == outcome(finished)
    other = sparring.run(recipe, ["seed=1"])
    assert other.samples() != finished.samples()
    assert other.summary["data"] == finished.summary["data"]


def test_running_the_saved_recipe_repeats_the_run(finished):
    assert outcome(sparring.run(finished.path / "recipe.yaml")) == outcome(finished)


def test_measuring_more_changes_no_model(recipe, finished):
    often = {f"stages.{name}.evaluate_every": 2 for name in recipe["stages"]}
    run = sparring.run(recipe, often | {"evaluation.temperatures": [0.5]})
    assert run.samples() == finished.samples()
    measured = [line for line in run.log("adversarial") if "bleu_2" in line]
    assert [line["step"] for line in measured] == [0, 2, 4]
    assert not any(key.startswith("test/") for line in run.log() for key in line)


def test_the_callers_random_state_is_left_alone(recipe):
    def draws():
        return random.random(), np.random.rand(), float(torch.rand(1))

    found = []
    for work in (lambda: None, lambda: sparring.run(recipe).sample(2)):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        work()
        found.append(draws())
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "at", [("pretrain", 9), ("adversarial", 2), ("adversarial", 4), ("evolve", 2)]
)
def test_a_resumed_run_equals_an_uninterrupted_one(recipe, finished, at):
    with pytest.raises(KeyboardInterrupt):
        sparring.run(recipe, out="run", observers=[Stop(*at, signal.SIGTERM)])
    assert sparring.load("run").summary["status"] == "interrupted"
    assert list(Path("run/checkpoints").glob(f"*{at[0]}.step-{at[1]}"))
    assert outcome(sparring.resume("run")) == outcome(finished)


@pytest.mark.parametrize(
    "overrides",
    [
        ["generator=markov", "stages.adversarial=maligan", "stages.adversarial.clamp=3"],
        ["critics.real=rnn", "stages.adversarial={kl: 0.1, entropy: 0.01, mle_steps: 1}"],
        ["stages.adversarial={use: genetic, population: 16, critic_calls: 40, freeze: [real]}"],
    ],
)
def test_resuming_after_a_crash(recipe, overrides, monkeypatch):
    monkeypatch.setattr("sparring.runs.checkpoints.SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(sparring.RunError):
        sparring.run(recipe, overrides, out="run", observers=[Stop("adversarial", 2)])
    assert "raised RuntimeError: crash" in sparring.load("run").summary["error"]
    assert outcome(sparring.resume("run")) == outcome(sparring.run(recipe, overrides))


def test_resuming_after_sigkill(recipe):
    recipe["stages"]["adversarial"]["steps"] = 60
    Path("mine.yaml").write_text(json.dumps(recipe))
    process = subprocess.Popen(
        [sys.executable, "-m", "sparring", "run", "mine.yaml", "--out", "run"]
    )
    log = Path("run/metrics.jsonl")
    while process.poll() is None and not (log.exists() and "adversarial" in log.read_text()):
        time.sleep(0.01)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert outcome(sparring.resume("run")) == outcome(sparring.run(recipe))


def test_a_reloaded_run_samples_as_the_live_one_did(recipe):
    live = {}

    class Watch(sparring.Observer):
        def stage_started(self, stage):
            self.generator = stage.generator

        def stage_finished(self, name, result):
            live[name] = (
                self.generator.sample(40, sparring.Stream(3, "sample")).whole_sentences().texts
            )

    reloaded = sparring.load(sparring.run(recipe, observers=[Watch()]).path)
    assert {name: reloaded.sample(40, seed=3, stage=name) for name in live} == live
    assert live["pretrain"] != live["adversarial"]


def test_a_moved_run_samples_and_scores_without_its_training_file(recipe, corpus):
    shutil.copy(corpus, "mine.txt")
    run = sparring.run(recipe, data="mine.txt", out="run")
    records, texts = run.samples("evolve"), run.sample(5, seed=0)
    Path("mine.txt").unlink()
    moved = sparring.load(Path("run").rename("elsewhere"))
    assert moved.sample(5, seed=0) == texts
    scored = moved.score([record["text"] for record in records])
    assert [r["fitness"] for r in scored] == pytest.approx(
        [r["fitness"] for r in records], abs=1e-5
    )
    assert {path.suffix for path in Path("elsewhere/checkpoints").glob("*/*")} == {
        ".json",
        ".safetensors",
    }


@pytest.mark.parametrize("stage", ["pretrain", "adversarial", "evolve"])
def test_starting_from_another_run_equals_a_full_run(recipe, finished, stage):
    assert outcome(sparring.run(recipe, start_from=f"{finished.path}:{stage}")) == outcome(finished)


def test_pretraining_is_shared_between_recipes_with_other_critics(recipe, finished):
    plain = {"critics": None, "stages": {"pretrain": recipe["stages"]["pretrain"]}, "metrics": []}
    source, trained = sparring.run(recipe | plain), []

    class Watch(sparring.Observer):
        def stage_started(self, stage):
            trained.append(stage.name)

    run = sparring.run(recipe, start_from=f"{source.path}:pretrain", observers=[Watch()])
    assert (outcome(run), trained) == (outcome(finished), ["adversarial", "evolve"])


@pytest.mark.parametrize(
    ("override", "told"),
    [
        ("seed=1", "seed is 0 there and 1 here"),
        ("stages.pretrain.lr=0.1", "stages.pretrain.lr"),
        ("data.split_seed=1", "generator.data"),
        ("critics.topic.clusters=2", "critics.topic.clusters"),
    ],
)
def test_starting_from_a_different_run_is_refused(recipe, finished, override, told):
    with pytest.raises(sparring.UsageError, match=told):
        sparring.run(recipe, [override], out="run", start_from=f"{finished.path}:adversarial")
    assert not Path("run").exists()


def test_an_existing_folder_is_never_overwritten(recipe):
    Path("run").mkdir()
    Path("run/notes.txt").write_text("mine")
    with pytest.raises(sparring.UsageError, match="never overwritten"):
        sparring.run(recipe, out="run")
    assert os.listdir("run") == ["notes.txt"]  # noqa: PTH208


def test_a_second_writer_is_refused(recipe):
    class Intrude(sparring.Observer):
        def run_started(self, run):
            with pytest.raises(sparring.UsageError, match="Another process"):
                sparring.resume(run.path)

    assert sparring.run(recipe, observers=[Intrude()]).summary["status"] == "finished"


def test_changed_data_and_a_damaged_checkpoint_are_named(recipe, corpus):
    shutil.copy(corpus, "mine.txt")
    with pytest.raises(sparring.RunError):
        sparring.run(recipe, data="mine.txt", out="run", observers=[Stop("adversarial", 1)])
    Path("mine.txt").write_text(corpus.read_text() + "\nOne more.")
    with pytest.raises(sparring.UsageError, match="has changed"):
        sparring.resume("run")
    Path("run/checkpoints/01-pretrain/generator.safetensors").write_bytes(b"")
    with pytest.raises(sparring.RunError, match=r"damaged.*generator\.safetensors"):
        sparring.load("run").sample()


@pytest.mark.parametrize("strategy", ["reinforce", "maligan", "genetic"])
def test_a_budget_of_critic_calls_ends_a_stage(recipe, strategy):
    recipe["stages"] = {"only": {"use": strategy, "critic_calls": 700, "batch_size": 4}}
    recipe["critics"] = {"toy": "length"}
    critic = critic_of(len)
    run = sparring.run(recipe, plugins=[plugin(critics={"length": critic})])
    calls = run.summary["critics"]["toy"]["calls"]
    assert sum(calls.values()) == len(received(critic))
    assert 450 < calls["strategy"] <= run.summary["stages"]["only"]["critic_calls"] <= 700


def test_a_critic_may_have_its_own_data_and_tokenizer(recipe):
    Path("other.txt").write_text("\n".join(f"The owl sings {i} times." for i in range(40)))
    own = {"data": {"use": "file", "path": "other.txt"}, "tokenizer": "char"}
    run = sparring.run(recipe, {"critics.real": own, "critics.topic": own})
    owl, fox = sparring.load(run.path).score(["owl", "fox"])
    assert owl["scores"]["topic"] > 0
    assert fox["scores"]["topic"] is None


@pytest.mark.gpu
def test_a_run_takes_the_gpu_and_opens_on_a_cpu(recipe):
    run = sparring.run(recipe, ["device=auto"])
    assert run.summary["device"] == "cuda:0"
    assert len(sparring.load(run.path, device="cpu").sample(3)) == 3
