"""Everything here is counted at the critic."""

import asyncio
import json
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

import sparring
from sparring import Samples
from sparring.scoring import sending
from toys import CPU, critic_of, judge_of, outcome, plugin, received

RNG = sparring.Stream(0)
TEXTS = [str(number) for number in range(200)]


def with_toy(recipe, **keys):
    stages = {
        "pretrain": "mle",
        "learn": {
            "use": "reinforce",
            "steps": 6,
            "batch_size": 8,
            "rollouts": 1,
            "evaluate_every": 2,
        },
        "evolve": {"use": "genetic", "steps": 8, "population": 20},
    }
    generator = {"use": "markov", "sentences": 2}
    return recipe | {
        "generator": generator,
        "critics": {"toy": {"use": "toy", **keys}},
        "stages": stages,
    }


def function_judge(function, concurrency=None, **keys):
    return judge_of(sparring.Critic.of(function, concurrency)(None, None, CPU), keys=keys)


def test_the_calls_by_purpose_add_up_to_what_each_critic_received(recipe, cli):
    toy, second = critic_of(len), critic_of(len)
    changes = {"critics.second": {"use": "second", "held_out": True}}
    run = sparring.run(
        with_toy(recipe), changes, plugins=[plugin(critics={"toy": toy, "second": second})]
    )
    for name, critic in (("toy", toy), ("second", second)):
        assert sum(run.summary["critics"][name]["calls"].values()) == len(received(critic))
        assert len(received(critic)) == len(set(received(critic)))
    calls = run.summary["critics"]["toy"]["calls"]
    assert calls.keys() == {"scale", "strategy", "measuring", "alarms", "control"}
    assert f"toy was sent {sum(calls.values()):,} texts" in cli("resume", run.path).stdout


@pytest.mark.parametrize("cap", [300, 700, 1500])
@pytest.mark.parametrize("failures", [0, 0.2])
def test_a_cap_holds_for_all_purposes_and_the_run_finishes(recipe, cap, failures):
    sent, chance = [], random.Random(0)

    def flaky(text):
        sent.append(text)
        if chance.random() < failures:
            raise ConnectionError("429")
        return len(text)

    plugins = [plugin(critics={"toy": sparring.Critic.of(flaky)})]
    run = sparring.run(
        with_toy(recipe, max_calls=cap), ["stages.evolve.steps=500"], plugins=plugins
    )
    assert 0.7 * cap <= len(sent) == sum(run.summary["critics"]["toy"]["calls"].values()) <= cap
    stages = run.summary["stages"]
    assert all("unscorable" not in each["metrics"] for each in stages.values())
    assert all("score/toy" in each["metrics"] for each in stages.values())
    assert stages["learn"]["steps"] or "No step was taken" in run.records("alarms")[0]["message"]
    assert run.best(1)


def test_a_cap_that_allows_no_step_is_refused_before_any_call(recipe):
    toy = critic_of(len)
    with pytest.raises(sparring.UsageError, match=r"at least \d+ .*toy.max_calls leaves"):
        sparring.run(with_toy(recipe, max_calls=50), plugins=[plugin(critics={"toy": toy})])
    assert not received(toy)


def test_a_capped_discriminator_keeps_calls_for_the_final_texts(recipe):
    run = sparring.run(recipe, {"critics.real.max_calls": 1500, "evaluation.samples": 200})
    assert sum(run.summary["critics"]["real"]["calls"].values()) <= 1500
    for stage in run.summary["stages"].values():
        assert {"score/real", "accuracy/real", "train_accuracy/real"} <= stage["metrics"].keys()
    assert run.best(1)


def test_a_critic_that_dies_in_the_control_is_reported_and_loses_no_match(recipe):
    def run(lifetime):
        sent = []

        def dies(text):
            sent.append(text)
            if len(sent) > lifetime:
                raise ConnectionError("gone")
            return len(text)

        changes = {"critics": {"toy": {"use": "toy", "on_error": "unscorable", "retries": 0}}}
        changes["stages"] = {"evolve": {"use": "genetic", "steps": 5, "population": 30}}
        plugins = [plugin(critics={"toy": sparring.Critic.of(dies)})]
        return sparring.run(recipe | changes | {"generator": "markov"}, plugins=plugins).summary

    calls = run(10**6)["critics"]["toy"]["calls"]
    summary = run(sum(calls.values()) - calls["control"] + 5)
    assert summary["critics"]["toy"]["failed"] == calls["control"] - 5
    assert [each["outcome"] for each in summary["findings"]] == ["unclear"]
    assert any("no score from toy" in each and "gone" in each for each in summary["verdict"])


def test_a_generous_cap_changes_nothing_and_measuring_takes_none_of_a_tight_one(recipe):
    def run(cap, *overrides):
        return sparring.run(
            with_toy(recipe, max_calls=cap),
            overrides,
            plugins=[plugin(critics={"toy": critic_of(len)})],
        )

    assert outcome(run(10**6)) == outcome(run(None))
    assert run(900).best() == run(900, "evaluation.samples=500").best()


def test_a_search_leaves_room_for_its_control_when_told_to(recipe):
    changes = {"stages.learn": None, "stages.evolve": {"steps": 500, "control": True}}
    run = sparring.run(
        with_toy(recipe, max_calls=1000), changes, plugins=[plugin(critics={"toy": critic_of(len)})]
    )
    stage = run.summary["stages"]["evolve"]
    assert stage["control"]["critic_calls"] == stage["critic_calls"] == 350


def test_a_failed_text_is_retried_alone_after_longer_and_longer_waits(monkeypatch):
    monkeypatch.setattr(sending, "FIRST_WAIT", 0.02)
    sent, times = Counter(), []

    def flaky(text):
        sent[text] += 1
        if text == "7":
            times.append(time.monotonic())
            if sent[text] < 5:
                raise ConnectionError("503")
        return int(text)

    assert function_judge(flaky)(Samples(TEXTS), RNG).value.tolist() == list(range(200))
    assert sent == Counter(TEXTS) + Counter({"7": 4})
    assert times[4] - times[3] >= 0.16


def test_a_batch_that_raises_is_sent_text_by_text_and_one_may_name_its_failures():
    class Picky(critic_of(len)):
        def score(self, samples):
            first = not self.batches
            scores = super().score(samples)
            return [OSError("busy") if first and n == 3 else n for n in scores]

    judge = judge_of(Picky(None, None, CPU))
    assert judge(Samples(["a", "bb", "ccc"]), RNG).value.tolist() == [1, 2, 3]
    assert Picky.batches == [["a", "bb", "ccc"], ["ccc"]]
    broken = critic_of(lambda text: 1 / len(text))
    judge = judge_of(broken(None, None, CPU), keys={"on_error": "unscorable"})
    assert judge(Samples(["", "a", "bb"]), RNG).value.tolist() == [-float("inf"), 1, 0.5]
    assert broken.batches[1:] == [[""], ["a"], ["bb"]]


def test_an_outage_is_never_remembered_as_a_score():
    down = [True]

    def server(text):
        if down[0]:
            raise ConnectionError("503")
        return len(text)

    judge = function_judge(server, on_error="unscorable")
    assert judge(Samples(["a", "bb"]), RNG).value.tolist() == [-float("inf")] * 2
    down[0] = False
    assert judge(Samples(["a", "bb"]), RNG).value.tolist() == [1, 2]
    down[0] = True
    with pytest.raises(sparring.RunError, match="critic 'toy' raised ConnectionError: 503"):
        function_judge(server)(Samples(["a"]), RNG)


@pytest.mark.parametrize("waits", [False, True])
def test_requests_are_under_way_together_and_never_more_than_asked(waits):
    active, peaks, lock = set(), [], threading.Lock()

    def enter(text):
        with lock:
            active.add(text)
            peaks.append(len(active))

    def plain(text):
        enter(text)
        time.sleep(0.02)
        active.remove(text)
        return int(text)

    async def awaited(text):
        enter(text)
        await asyncio.sleep(0.02)
        active.remove(text)
        return int(text)

    async def from_a_notebook():
        return function_judge(awaited if waits else plain, 10)(Samples(TEXTS), RNG)

    assert asyncio.run(from_a_notebook()).value.tolist() == list(range(200))
    assert max(peaks) == 10


PAID = """
import os, signal, sparring

def paid(text):
    with open("sent.txt", "a") as file:
        print(repr(text), file=file)
    if sum(1 for _ in open("sent.txt")) == int(os.environ.get("AT", 0)):
        os.kill(os.getpid(), int(os.environ["SIGNAL"]))
    return len(text)

@sparring.hookimpl
def sparring_critics():
    return {"toy": sparring.Critic.of(paid)}
"""


@pytest.mark.parametrize(("number", "at"), [(signal.SIGINT, 15), (signal.SIGKILL, 150)])
def test_after_a_stop_only_the_text_in_flight_is_asked_again(recipe, number, at, monkeypatch):
    Path("paid.py").write_text(PAID)
    Path("mine.yaml").write_text(json.dumps(with_toy(recipe)))
    with monkeypatch.context() as patch:
        patch.setenv("AT", str(at))
        patch.setenv("SIGNAL", str(int(number)))
        words = ["run", "mine.yaml", "--plugin", "paid.py", "--out", "run"]
        assert subprocess.run(
            [sys.executable, "-m", "sparring", *words], capture_output=True
        ).returncode
    run = sparring.resume("run", plugins=["paid.py"])
    sent = Path("sent.txt").read_text().splitlines()
    assert len(set(sent)) + 1 == len(sent) == sum(run.summary["critics"]["toy"]["calls"].values())
    assert outcome(run) == outcome(sparring.run("mine.yaml", plugins=["paid.py"]))


def test_a_components_own_option_keeps_a_name_that_the_engine_also_has(recipe):
    class Own(critic_of(len)):
        class Options(sparring.Options):
            retries: str = "never"

    plugins = [plugin(critics={"toy": Own})]
    run = sparring.run(with_toy(recipe, retries="often"), ["stages.learn=null"], plugins=plugins)
    assert run.recipe().critics["toy"].choice.options.retries == "often"
    assert run.score(["abc"])[0]["scores"] == {"toy": 3}
