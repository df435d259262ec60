"""What goes through checkpoints besides models, and what measuring must leave alone."""

from contextlib import suppress

import numpy as np
import pytest

import sparring
from sparring.kit import Search
from toys import critic_of, judge_of, outcome, plugin, sentences


class Interrupter(sparring.Observer):
    def step_finished(self, stage, figures):
        stage.interrupt()


def resumed_after_every_step(recipe, plugins):
    while True:
        with suppress(KeyboardInterrupt):
            return sparring.run(
                recipe, out="run", plugins=plugins, observers=[Interrupter()], or_resume=True
            )


class Counting:
    saved = ("count",)
    count = 0

    def next(self):
        self.count += 1
        return self.count


class Rising(Counting, sparring.Fitness):
    def combine(self, scores, count, rng):
        return sparring.Merit(scores["toy"].values + self.next(), np.zeros(count))


class Numbering(Counting, sparring.Mutation):
    def mutate(self, children, parents, rng):
        return [(f"Text {self.next()}. ",) for _ in children]


class Steps(Counting, Search):
    def step(self, rng):
        self.keep_fittest(self.judged(self.newcomers(3, rng), rng))
        return {"count": self.next()}


class Times(Counting, sparring.Metric):
    def measure(self, evidence):
        return {"times": self.next()}


def test_saved_holds_for_a_fitness_an_operator_a_search_and_a_metric(recipe):
    parts = {
        "fitness": {"rising": Rising},
        "operators": {"numbering": Numbering},
        "metrics": {"times": Times},
    }
    plugins = [plugin(**parts, strategies={"steps": Steps}, critics={"toy": critic_of(len)})]
    evolve = {"use": "genetic", "steps": 3, "population": 6, "mutation": "numbering"}
    stages = {"evolve": evolve, "own": {"use": "steps", "steps": 3}}
    recipe |= {"critics": {"toy": "toy"}, "fitness": "rising", "metrics": "times", "stages": stages}
    whole = sparring.run(recipe, plugins=plugins)
    assert outcome(resumed_after_every_step(recipe, plugins)) == outcome(whole)
    assert [line["count"] for line in whole.log("own")] == [1, 2, 3]
    measured = sparring.run(recipe, ["stages.evolve.evaluate_every=1"], plugins=plugins)
    assert measured.samples() == whole.samples()


def test_measuring_an_early_stage_does_not_pretrain_the_discriminator(recipe):
    stages = {"pretrain": recipe["stages"]["pretrain"], "gan": {"use": "maligan", "steps": 2}}
    plain = sparring.run(recipe | {"stages": stages})
    run = sparring.run(recipe | {"stages": {"untrained": {"use": "mle", "steps": 0}} | stages})
    assert run.samples("gan") == plain.samples("gan")
    assert run.score("The owl.", stage="untrained")[0]["scores"].keys() == {"topic"}


class Questions(sparring.DataSource):
    def read(self):
        texts = dict.fromkeys(sentences(200))
        return [
            sparring.Example(t, prompt=f"Q{n % 3}", columns={"n": n % 3})
            for n, t in enumerate(texts)
        ]


class Reader(sparring.Critic):
    def score(self, samples):
        assert samples.prompts == [f"Q{each['n']}" for each in samples.columns]
        return [
            len(text) + 100 * each["n"]
            for text, each in zip(samples.texts, samples.columns, strict=True)
        ]


@pytest.mark.parametrize("count", [None, 2])
def test_a_prompt_and_columns_go_wherever_their_text_does(recipe, count):
    plugins = [plugin(data={"qs": Questions}, critics={"reader": Reader})]
    search = {"use": "genetic", "steps": 2, "population": 8, "prompt": "Q2"}
    stages = {
        "learn": {"use": "reinforce", "steps": 2, "batch_size": 4},
        "first": search,
        "second": search,
    }
    generator = {"use": "markov", "sentences": count}
    recipe |= {"data": "qs", "generator": generator, "critics": {"c": "reader"}, "stages": stages}
    run = resumed_after_every_step(recipe, plugins)
    assert outcome(run) == outcome(sparring.run(recipe, plugins=plugins))
    best = run.best(1)[0]
    assert (best["prompt"], best["columns"], best["fitness"]) == (
        "Q2",
        {"n": 2},
        len(best["text"]) + 200,
    )


def test_one_text_under_two_prompts_or_rows_is_two_questions():
    critic = critic_of(len)
    samples = sparring.Samples(["a"] * 4, None, ["p", "q", "p", "p"], [{}, {}, {"n": 1}, {}])
    judge_of(critic(None, None, None))(samples, sparring.Stream(0))
    assert critic.batches == [["a"] * 3]
