from pathlib import Path

import pytest

import sparring
from sparring.recipes.registry import Registry
from sparring_plugins.tools.catalogue import about

RECIPES = {
    n: e.value for n, e in Registry().names("recipes").items() if e.plugin.package == "sparring"
}


@pytest.mark.parametrize("name", RECIPES)
def test_each_is_valid_and_says_how_to_run_it_and_where_its_data_is(name):
    recipe = sparring.check(name, read=False)
    header = RECIPES[name].read_text().partition("\n\n")[0]
    assert f"sparring run {name}" in header or f"sparring {name}" in header
    facts = about(Registry().find("recipes", name))
    assert facts["purpose"] and any(unit in facts["time"] for unit in ("minute", "hour"))
    options = [each.options for each in recipe.choices()]
    fetches = any(getattr(e, "model", None) for e in options) or any(e.url for e in recipe.files())
    assert facts["downloads"].startswith("nothing") != fetches
    assert all(file.url or file.source for file in recipe.missing_files())


@pytest.mark.parametrize(
    "name", [name for name in RECIPES if not name.endswith("-paper") and name != "audit"]
)
def test_each_runs_at_a_tiny_size(name, graded, pairs, models):
    data = sparring.check(name, read=False).as_data()
    changes = {"evaluation": {"samples": 8, "temperatures": []}}
    for stage, keys in data["stages"].items():
        limit = {"critic_calls": 30} if keys["critic_calls"] else {"steps": 2}
        changes[f"stages.{stage}"] = (
            limit | {"batch_size": 4} | ({"population": 6} if "population" in keys else {})
        )
        if keys["use"] == "coach":
            changes[f"stages.{stage}"] |= {"texts": 8, "updates": 2}
    for critic, keys in data["critics"].items():
        if keys["use"] == "teacher":
            changes |= {f"critics.{critic}.model": str(models / "gpt2"), "metrics": ["distinct"]}
        elif keys.get("model"):
            changes[f"critics.{critic}"] = {
                "model": str(models / "bert"),
                "label": None,
                "window": None,
            }
        elif "round_size" in keys:
            changes[f"critics.{critic}"] = {"pretrain_rounds": 1, "round_size": 8}
    if data["generator"]["use"] == "hf_lm":
        changes |= {"generator.model": str(models / "gpt2"), "metrics": ["distinct"]}
    if data["data"]["use"] == "oracle":
        changes["data"] = {"vocab_size": 50, "texts": 100, "held_out": 10}
    else:
        data["data"] = (pairs if data["data"].get("turns") else graded) | {"rows": 200}
    run = sparring.run(data, changes)
    stages = run.summary["stages"]
    assert [name for name, each in stages.items() if each["steps"]] == list(data["stages"])
    assert all(any(each["text"] for each in run.samples(name)) for name in stages)


def test_the_genetic_papers_recipe_runs_on_kaggles_rows(real_file, models):
    changes = {
        "critics.grade": {"model": str(models / "xlnet"), "epochs": 1, "window": 64},
        "stages.evolve": {"steps": 2, "population": 6},
    }
    run = sparring.run("asap-genetic-paper", changes, data=real_file("asap-aes/excerpt_40.tsv"))
    assert run.summary["data"]["texts"] == 40
    best = run.best(1)[0]
    assert best["fitness"] == pytest.approx(sum(best["scores"].values()))
    assert best["scores"]["grade"] == pytest.approx(round(best["scores"]["grade"]), abs=0.3)


def test_a_missing_asap_file_is_explained(cli):
    result = cli("run", "asap-genetic")
    assert result.exit_code == 2
    assert "Get it from https://www.kaggle.com/c/asap-aes/data" in result.stderr
    assert not Path("runs").exists()
