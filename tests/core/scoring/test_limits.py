import pytest

import sparring
from toys import critic_of, plugin

CRITICS = {
    "length": critic_of(len),
    "share": critic_of(lambda text: text.count("e") / (len(text) + 1)),
    "silent": critic_of(lambda text: None),
}


def evolved(recipe, critics, fitness="sum"):
    stages = {"pretrain": "mle", "evolve": {"use": "genetic", "steps": 8, "population": 20}}
    changes = {"generator": "markov", "critics": critics, "fitness": fitness, "stages": stages}
    return sparring.run(recipe | changes, plugins=[plugin(critics=CRITICS)])


@pytest.mark.parametrize("fitness", ["sum", "product", "pareto"])
def test_lower_is_better_turns_the_goal_and_not_the_figures(recipe, fitness):
    run = evolved(recipe, {"e": {"use": "share", "lower_is_better": True}}, fitness)
    before, after = (each["metrics"]["score/e"] for each in run.summary["stages"].values())
    assert 0 <= after < 0.8 * before
    best = run.best(1)[0]
    assert best["scores"]["e"] == min(each["scores"]["e"] for each in run.samples("evolve"))
    assert run.score(best["text"])[0]["fitness"] == best["fitness"]


@pytest.mark.parametrize("weight", [1, 0])
def test_a_text_outside_a_limit_never_wins(recipe, weight):
    critics = {"long": "length", "limit": {"use": "length", "at_least": 18, "at_most": 25}}
    run = evolved(recipe, critics, {"use": "sum", "weights": {"limit": weight}})
    assert {len(each["text"]) for each in run.best(99)} <= set(range(18, 26))
    assert len(run.best(1)[0]["text"]) == 25
    first = run.summary["stages"]["pretrain"]["metrics"]
    assert (first["outside_limits"] > 0.3, "unscorable" in first) == (True, False)
    assert [each["fitness"] is None for each in run.score(["x" * 25, "x" * 26])] == [False, True]


def test_a_limit_that_nothing_meets_leaves_no_winner(recipe):
    with pytest.raises(sparring.UsageError, match="no winner"):
        evolved(recipe, {"long": {"use": "length", "at_least": 9999}}).best()


def test_a_critic_of_weight_0_has_no_say(recipe):
    alone = evolved(recipe, {"long": "length"})
    run = evolved(recipe, {"long": "length", "none": "silent"}, {"weights": {"none": 0}})
    assert [(e["text"], e["fitness"]) for e in run.best()] == [
        (e["text"], e["fitness"]) for e in alone.best()
    ]
    assert "strategy" not in run.summary["critics"]["none"]["calls"]


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"at_least": 2, "at_most": 1}, "above at_most"),
        ({"at_most": 1, "held_out": True}, "weight of 0"),
    ],
)
def test_a_limit_that_cannot_hold_is_refused(recipe, keys, told):
    with pytest.raises(sparring.UsageError, match=told):
        sparring.check(recipe, {"critics.topic": keys})
