import json
from functools import partial, wraps
from pathlib import Path

import pytest

import sparring


@pytest.fixture
def asking(recipe, pairs):
    search = {"use": "best_of_n", "population": 8, "steps": 1, "prompt": "3 And the owl?"}
    return recipe | {"data": pairs, "generator": "markov", "critics": {}, "stages": {"s": search}}


def trl(prompts, completions, animal, **rest):
    assert all(name in prompt for name, prompt in zip(animal, prompts, strict=True))
    assert {"completion_ids", "trainer_state", "reply"} <= rest.keys()
    return [float(name in text) for name, text in zip(animal, completions, strict=True)]


async def trl_async(completions, animal, **rest):
    return [float(name in text) for name, text in zip(animal, completions, strict=True)]


def verl(data_source, solution_str, ground_truth=None, extra_info=None):
    return {"score": float(extra_info["animal"] in solution_str), "other": "ignored"}


class Callable:
    async def __call__(self, reply_text, prompt, bonus=0):
        return float(prompt.split()[-1][:-1] in reply_text) + bonus


@pytest.mark.parametrize(
    "function",
    [
        trl,
        trl_async,
        verl,
        Callable(),
        lambda animal, text: animal in text,
        partial(lambda text, animal, weight: weight * (animal in text), weight=1),
    ],
)
def test_each_form_gets_its_rows_columns(asking, function):
    records = sparring.run(asking, critics={"right": function}).samples()
    assert [e["scores"]["right"] for e in records] == [float("owl" in e["text"]) for e in records]
    assert {e["scores"]["right"] for e in records} == {0, 1}


def test_a_missing_column_is_named_before_any_training(asking):
    with pytest.raises(sparring.UsageError, match=r"takes 'animals'.*Did you mean 'animal'"):
        sparring.run(asking, critics={"right": lambda text, animals: 1})


def test_a_run_reopens_and_says_that_it_needs_its_function(asking):
    path = sparring.run(asking, critics={"fluency": len}).path
    assert len(sparring.load(path).sample(2)) == 2
    with pytest.raises(sparring.UsageError, match=r"(?s)python:fluency.*critics="):
        sparring.load(path).score("abc")
    assert sparring.load(path, critics={"fluency": len}).score("abc")[0]["scores"] == {"fluency": 3}


def test_a_file_of_functions_works_as_it_is_on_prompts_alone(cli, models):
    Path("rewards.py").write_text(
        "import re\n"
        "def compute_score(data_source, solution_str, ground_truth, extra_info=None):\n"
        "    assert data_source == 'zoo'\n"
        "    return solution_str.count(ground_truth)\n"
        "def tokens(prompts, completions, completion_ids, **rest):\n"
        "    assert prompts[0][0]['role'] == 'system'\n"
        "    assert completions[0][0]['role'] == 'assistant'\n"
        "    return [len(each) for each in completion_ids]\n"
    )
    rows = [
        {
            "data_source": "zoo",
            "prompt": [{"role": "system", "content": "Hi."}, {"role": "user", "content": f"{n}?"}],
            "reward_model": {"style": "rule", "ground_truth": "e"},
        }
        for n in range(30)
    ]
    Path("rows.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows))
    recipe = {
        "data": {"use": "file", "path": "rows.jsonl", "prompt": "prompt", "text": None},
        "generator": {"use": "hf_lm", "model": str(models / "chat"), "max_length": 8},
        "critics": {"right": "compute_score", "tokens": "tokens"},
        "stages": {
            "start": {"use": "mle", "steps": 0},
            "learn": {"use": "reinforce", "steps": 20, "batch_size": 16, "rollouts": 0, "lr": 0.02},
        },
        "evaluation": {"samples": 60, "temperatures": []},
    }
    Path("mine.yaml").write_text(json.dumps(recipe))
    result = cli("run", "mine.yaml", "--plugin", "rewards.py", "--out", "run")
    assert result.exit_code == 0, result.stderr
    before, after = (e["metrics"] for e in sparring.load("run").summary["stages"].values())
    assert after["score/right"] > before["score/right"] + 1
    refused = cli("check", "mine.yaml", "stages.start.steps=1", "--plugin", "rewards.py")
    assert "mle needs real texts" in refused.stderr


def test_plain_functions_keep_their_defaults_and_decorators_and_any_column_may_be_empty(recipe):
    def decorated(function):
        return wraps(function)(lambda *given: function(*given))

    critics = {
        "default": lambda text, prompt="owl": text.count(prompt),
        "decorated": decorated(lambda text, weight=2: weight),
        "ids": lambda completion_ids, **rest: [len(each) for each in completion_ids],
    }
    recipe |= {"generator": "markov", "critics": {}, "stages": {"s": "mle"}}
    scores = sparring.run(recipe, critics=critics).score("An owl.")[0]["scores"]
    assert scores == {"default": 1, "decorated": 2, "ids": 4}
    rows = [{"text": "A cat.", "q": f"{n}"} | ({"ref": 1} if n % 2 else {}) for n in range(60)]
    run = sparring.run(
        recipe, ["data.prompt=q"], data=rows, critics={"r": lambda text, ref: ref or 0}
    )
    assert {each["scores"]["r"] for each in run.samples()} == {0, 1}


def test_a_columns_case_and_spaces_do_not_matter():
    critic = sparring.Critic.of(lambda text, top_mark=0: top_mark)(None, None, None)
    assert critic.score(sparring.Samples(["a"], None, ["Why?"], [{"Top Mark": 5}])) == [5]
