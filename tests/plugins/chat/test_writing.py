import pytest

import sparring
from chat_server import refusal, usual_answer


@pytest.fixture
def written(recipe, endpoint):
    rewrite = {"use": "rewrite", "model": "small", "instruction": "Long is good."}
    search = {
        "use": "genetic",
        "population": 8,
        "steps": 3,
        "mutation": rewrite,
        "crossover": rewrite,
    }
    return recipe | {
        "generator": {"use": "chat", "model": "small"},
        "critics": {},
        "stages": {"evolve": search},
    }


def contents(endpoint):
    return [each["messages"][-1]["content"] for each in endpoint.requests]


def test_a_search_pays_for_its_first_texts_and_its_rewrites_alone(written, endpoint):
    endpoint.answer = lambda text, n: refusal(503) if n == 2 else usual_answer(text, n)
    run = sparring.run(written, critics={"long": len})
    usage, rewrites = run.summary["usage"], [e for e in contents(endpoint) if "Long is good" in e]
    assert usage["generator"] == {"calls": 9, "tokens_in": 56, "tokens_out": 24}
    assert usage["rewrite"]["calls"] == len(rewrites) == len(endpoint.requests) - 9
    assert {each.count("This scored") for each in rewrites} >= {1, 2}
    assert any("rewrite" in each["made_by"] for each in run.records("ancestry"))
    assert len(run.sample(2)) == 2


def test_caps_hold_and_the_run_finishes(written, endpoint):
    changes = {"generator.max_calls": 5}
    changes |= {f"stages.evolve.{role}.max_calls": 4 for role in ("mutation", "crossover")}
    run = sparring.run(written, changes, critics={"long": len})
    assert len(endpoint.requests) == 9
    assert "budget" in [each["kind"] for each in run.records("alarms")]
    assert all(each["text"] for each in run.best())


def test_resuming_pays_for_no_reply_twice(written, endpoint):
    endpoint.answer = lambda text, n: usual_answer(text, 0)
    whole = sparring.run(written, critics={"long": len})
    needed, endpoint.requests[:] = len(endpoint.requests), []
    endpoint.answer = lambda text, n: refusal(401) if n == needed - 3 else usual_answer(text, 0)
    with pytest.raises(sparring.UsageError, match="OPENAI_API_KEY"):
        sparring.run(written, critics={"long": len}, out="run")
    resumed = sparring.resume("run", critics={"long": len})
    assert resumed.samples() == whole.samples()
    assert len(endpoint.requests) == needed + 1
    assert sum(each["calls"] for each in resumed.summary["usage"].values()) == needed + 1


def test_both_are_told_the_searchs_prompt(written, endpoint):
    run = sparring.run(written, {"stages.evolve.prompt": "Name a bird."}, critics={"long": len})
    assert all("Name a bird." in each for each in contents(endpoint))
    assert {each["prompt"] for each in run.samples()} == {"Name a bird."}


def test_a_wrong_key_for_a_later_stage_fails_before_any_training(written, endpoint):
    endpoint.answer = lambda text, n: refusal(401)
    stages = {"pretrain": "mle"} | written["stages"]
    with pytest.raises(sparring.UsageError, match="OPENAI_API_KEY"):
        sparring.run(
            written | {"generator": "markov", "stages": stages}, critics={"a": len}, out="run"
        )
    assert sparring.load("run").summary["stages"] == {}
