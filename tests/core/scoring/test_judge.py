import math

import numpy as np
import pytest

import sparring
from sparring import Samples
from sparring.scoring import cache
from sparring.scoring.judge import BudgetSpent, records_of
from toys import critic_of, judge_of, plugin

RNG = sparring.Stream(0)


def seen(judge):
    return judge.scorers["toy"].critic.batches


def test_a_score_belongs_to_its_text_and_batches_are_grouped_by_length(monkeypatch):
    monkeypatch.setattr(sparring.Critic, "texts_at_once", 2)
    judge = judge_of(len)
    assert judge(Samples(["aaaaa", "a", "aaaa", "aa"]), RNG).value.tolist() == [5, 1, 4, 2]
    assert seen(judge) == [["a", "aa"], ["aaaa", "aaaaa"]]


def test_a_text_is_scored_and_counted_once_in_each_group():
    judge = judge_of(len)
    judge(Samples(["a", "bb", "a"]), RNG)
    assert judge(Samples(["bb", "a"], [None, "other"]), RNG).value.tolist() == [2, 1]
    assert (seen(judge), judge.calls) == ([["a", "bb"], ["a"]], 3)


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "CAPACITY", 10)
    judge = judge_of(int)
    assert judge(Samples(list(map(str, range(30)))), RNG).value.tolist() == list(range(30))
    judge(Samples(["0", "29"]), RNG)
    assert seen(judge)[-1] == ["0"]


def test_the_budget_is_never_exceeded():
    judge = judge_of(len, budget=3)
    judge(Samples(["a", "b"]), RNG)
    request = Samples(["a", "c", "c", "d", "b"])
    assert judge.affordable(request) == 3
    with pytest.raises(BudgetSpent):
        judge(request, RNG)
    assert judge.calls == 2


def test_an_unscorable_text_is_worst_and_counted():
    judge = judge_of(lambda text: -5.0 if text else None)
    assert judge(Samples(["", "a"]), RNG).value.tolist() == [-math.inf, -5]
    assert judge.unscorable == 1
    card = judge.scorecard(Samples([""]), RNG)
    assert records_of(Samples([""]), card) == [
        {"text": "", "scores": {"toy": None}, "fitness": None}
    ]


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ([1.0, math.nan], "nan for 'bb'"),
        ([1.0], "1 scores for 2"),
        (["1", "2"], "'1'"),
        (3.0, "a float"),
    ],
)
def test_a_wrong_answer_names_the_critic(answer, told):
    judge = judge_of(len)
    judge.scorers["toy"].critic.score = lambda samples: answer
    with pytest.raises(sparring.RunError, match=f"critic 'toy'.*{told}"):
        judge(Samples(["a", "bb"]), RNG)


def test_a_held_out_critic_is_reported_and_never_steers(recipe, finished):
    extra = {"critics.second": {"use": "length", "held_out": True}}
    run = sparring.run(recipe, extra, plugins=[plugin(critics={"length": critic_of(len)})])
    assert [(r["text"], r["fitness"]) for r in run.samples()] == [
        (r["text"], r["fitness"]) for r in finished.samples()
    ]
    assert all(record["scores"]["second"] == len(record["text"]) for record in run.samples())


def test_a_discriminator_that_learns_scores_texts_afresh_and_a_frozen_one_does_not(recipe):
    still = {"use": "genetic", "steps": 3, "population": 16, "crossover": [], "mutation": []}
    stages = {"learning": still, "frozen": still | {"freeze": ["real"]}}
    run = sparring.run(recipe | {"stages": stages})
    assert np.diff([line["critic_calls"] for line in run.log("learning")]).all()
    assert not np.diff([line["critic_calls"] for line in run.log("frozen")]).any()
    assert ["loss/real" in run.log(name)[0] for name in stages] == [True, False]
