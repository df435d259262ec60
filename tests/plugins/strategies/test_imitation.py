"""`distill` and `replay`."""

import pytest

import sparring
from toys import critic_of, outcome, plugin, received

SEARCH = {"use": "best_of_n", "steps": 2, "population": 150}
REPLAY = {"use": "replay", "steps": 2, "texts": 1, "updates": 15, "top": 0.1, "lr": 0.2}


def run_of(recipe, stages, toy, keys=None, **options):
    changes = {
        "generator": "markov",
        "critics": {"toy": {"use": "toy", **(keys or {})}},
        "stages": {"pretrain": "mle", **stages},
        "evaluation": {"samples": 200},
    }
    return sparring.run(recipe | changes, plugins=[plugin(critics={"toy": toy})], **options)


def owls():
    return critic_of(lambda text: float("owl" in text))


@pytest.mark.parametrize(
    "stage", [{"use": "distill", "lr": 0.2, "real": 0}, REPLAY | {"top": 1, "real": 0}]
)
def test_a_text_outside_a_limit_is_not_taught(recipe, stage):
    run = run_of(recipe, {"search": SEARCH | {"steps": 1}, "learn": stage}, owls(), {"at_least": 1})
    outside = run.table()["outside_limits"]
    assert outside["search"] > 0.5
    assert outside.get("learn", 0) < 0.3


def test_with_no_fit_text_there_is_nothing_to_distill(recipe):
    with pytest.raises(sparring.RunError, match="nothing to distill"):
        run_of(recipe, {"search": SEARCH, "learn": "distill"}, owls(), {"at_least": 2})


def test_replay_learns_a_searchs_texts_and_sends_none_of_them_again(recipe):
    toy = owls()
    run = run_of(recipe, {"search": SEARCH, "learn": REPLAY}, toy)
    scores = run.table()["score/toy"]
    assert scores["learn"] > scores["pretrain"] + 0.4
    assert run.summary["stages"]["learn"]["critic_calls"] <= 2
    assert len(received(toy)) == len(set(received(toy)))


def test_replay_learns_the_same_from_a_search_that_was_copied_in(recipe):
    stages = {"search": SEARCH, "learn": REPLAY}
    first = run_of(recipe, stages, owls())
    second = run_of(recipe, stages, owls(), start_from=f"{first.path}:search")
    assert outcome(second)[2:] == outcome(first)[2:]


def test_guided_samples_are_the_fittest_of_a_few_and_keep_to_limits(recipe, cli):
    toy = owls()
    run = run_of(recipe, {"search": SEARCH}, toy)
    plain, guided = (sum("owl" in t for t in run.sample(300, seed=0, guided=n)) for n in (1, 5))
    assert guided / 300 == pytest.approx(1 - (1 - plain / 300) ** 5, abs=0.15)
    limited = run_of(recipe, {"search": SEARCH}, toy, {"at_most": 0})
    assert ["owl" in text for text in limited.sample(50, guided=2)] == [False] * 50
