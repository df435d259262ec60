import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers

import sparring
from toys import sentences

MEASURE = {"critics": {}, "stages": {"more": {"use": "mle", "steps": 0}}}


def test_a_saved_generator_goes_on_with_its_own_vocabulary(finished, recipe):
    shutil.copytree(finished.path, "first")
    saved = {"generator": {"use": "saved", "run": "first", "stage": "pretrain"}}
    same = sparring.run(recipe | MEASURE | saved)
    assert same.sample(5, seed=0) == finished.sample(5, seed=0, stage="pretrain")

    texts = [each.replace("owl", "cat").replace("fox", "zebra") for each in sentences(300, 5)]
    other = sparring.run(recipe | MEASURE | saved, {"stages.more.steps": 60}, data=texts)
    assert "keeps its earlier vocabulary" in other.summary["data"]["notes"][0]
    shutil.rmtree("first")
    written = " ".join(sparring.load(other.path).sample(300, seed=0))
    assert "zebra" not in written and written.count("cat") > 2 * written.count("owl")


def test_a_finished_run_takes_more_steps_and_a_changed_setting_says_how(recipe, cli):
    run = sparring.run(recipe, ["stages.evolve=null"], out="first")
    assert cli("resume", "first", "--more", 3, "--out", "second").exit_code == 0
    first, more = (sparring.load("second").metrics()[n] for n in (1, 2))
    assert (first, more["strategy"], more["steps"]) == (run.metrics()[1], "reinforce", 3)
    with pytest.raises(sparring.UsageError, match="sparring resume first --more STEPS"):
        sparring.run(recipe, ["stages.adversarial.steps=7"], start_from="first:adversarial")


@pytest.mark.parametrize("lora", [None, 2])
def test_transformers_loads_an_exported_generator(recipe, models, lora, cli):
    generator = {"use": "hf_lm", "model": str(models / "gpt2"), "max_length": 10, "lora": lora}
    learn = {"use": "mle", "steps": 10, "lr": 0.02}
    run = sparring.run(recipe | {"generator": generator, "critics": {}, "stages": {"s": learn}})
    assert cli("export", run.path, "out").exit_code == 0
    model, report = transformers.AutoModelForCausalLM.from_pretrained(
        "out", output_loading_info=True
    )
    assert not any(report.values())
    ids = torch.tensor([[0, *transformers.AutoTokenizer.from_pretrained("out").encode("A cat"), 0]])
    ours = run.generator().log_likelihood(sparring.Samples(["A cat"])).item()
    assert -model(ids, labels=ids).loss.item() * (ids.shape[1] - 1) == pytest.approx(ours, abs=1e-3)
    assert "never overwritten" in cli("export", run.path, "out").stderr


def test_an_exported_grader_gives_the_runs_scores(recipe, graded, models, cli):
    grader = {"use": "hf_classifier", "model": str(models / "bert"), "role": "grader"}
    changes = {"data": graded | {"rows": 120}, "critics": {"g": grader | {"finetune": True}}}
    run = sparring.run(recipe | MEASURE | changes)
    assert "not a pretrained model" in cli("export", run.path, "out").stderr
    assert not Path("out").exists()
    run.export("out", critic="g")
    classify = transformers.pipeline("text-classification", "out", function_to_apply="none")
    scale = next(
        e for e in json.loads(Path("out/scales.json").read_text())["scales"] if e["group"] == "up"
    )
    share = scale["slope"] * classify("The owl sings.")[0]["score"] + scale["offset"]
    (ours,) = run.score(["The owl sings."], groups=["up"])
    expected = scale["lowest"] + share * (scale["highest"] - scale["lowest"])
    assert ours["scores"]["g"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "stage",
    [{"use": "best_of_n"}, {"use": "genetic", "restart": True}, {"use": "replay", "updates": 1}],
)
def test_more_steps_lose_nothing(stage):
    size = {"texts": 8} if stage["use"] == "replay" else {"population": 4}
    recipe = {"generator": "markov", "stages": {"s": stage | size | {"steps": 8}}}
    given = {"data": sentences(300), "critics": {"long": len}}
    first = sparring.run(recipe, **given)
    second = sparring.extend(first.path, 1, **given)
    assert [each["steps"] for each in second.metrics()] == [8, 1]
    if stage["use"] != "replay":
        assert second.best()[-1]["fitness"] >= first.best()[-1]["fitness"]
