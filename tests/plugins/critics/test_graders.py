import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from sklearn.metrics import cohen_kappa_score

import sparring
from sparring.kit import kappa

OWLS = ["The cat runs. A dog hides. One hen sings.", "The owl runs. A owl hides. One hen sings."]


def trained(data, critic, **options):
    recipe = {
        "data": data,
        "generator": "uniform",
        "critics": {"c": critic},
        "stages": {"pretrain": "mle"},
    }
    return sparring.run(recipe | {"metrics": [], "evaluation": {"samples": 2}}, **options)


def scores(run, texts, group=None):
    return [each["scores"]["c"] for each in run.score(texts, groups=[group] * len(texts))]


def test_kappa_equals_scikit_learns():
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 1, 2, 7, 9], 200)
    guesses = (labels + rng.integers(-2, 4, 200)).clip(0, 9)
    expected = cohen_kappa_score(labels, guesses, labels=range(10), weights="quadratic")
    assert kappa(labels, guesses) == pytest.approx(expected)


def test_each_group_is_graded_on_its_own_scale(graded):
    run = trained(graded, "tfidf")
    assert scores(run, OWLS, "up") == pytest.approx([10, 30], abs=4)
    assert scores(run, OWLS, "down") == pytest.approx([3, 1], abs=0.4)
    assert all(5 < each < 21.5 for each in scores(run, OWLS))  # the two ranges' mean
    about = run.summary["critics"]["c"]
    assert min(about["test/qwk_by_group"][group] for group in ("up", "down")) > 0.9
    assert about["test/length_alone_qwk"] < 0.3
    up, typed, new = run.score([OWLS[0]] * 3, groups=["up", "UP ", "sideways"])
    assert (typed["scores"], new["scores"]) == (up["scores"], {"c": None})
    assert "never seen the group 'sideways'" in new["remarks"]["c"]


def test_test_labels_change_no_score(graded):
    def with_test_labels(name, label):
        Path(name).write_text(
            "text,grade,set\n" + "".join(f"An owl {n}.,{label + n % 2},up\n" for n in range(30))
        )
        return scores(trained(graded | {"test": name}, "tfidf"), OWLS, "up")

    assert with_test_labels("low.csv", 0) == with_test_labels("high.csv", 90)


def test_a_group_with_one_label_or_one_text_is_graded_and_has_no_kappa(graded):
    rows = "".join(f"A flat text {n}.,7,flat\n" for n in range(80)) + "Alone.,1,lone\n"
    Path("more.csv").write_text(Path(graded["path"]).read_text() + rows)
    run = trained(graded | {"path": "more.csv"}, "tfidf")
    assert scores(run, OWLS, "flat") == [7, 7]
    assert run.summary["critics"]["c"]["qwk_by_group"]["flat"] is None
    json.loads((run.path / "summary.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("head", ["softmax", "likeliest", "regression"])
def test_xlnet_learns_grades_and_outlives_its_models_folder(head, graded, models):
    shutil.copytree(models / "xlnet", "xlnet")
    critic = {
        "use": "xlnet",
        "model": "xlnet",
        "head": head,
        "lr": 0.005,
        "epochs": 10,
        "calibrate": False,
        "max_label": 30,
    }
    run = trained(graded | {"only_group": "up"}, critic)
    assert run.summary["critics"]["c"]["test/qwk"] > 0.8
    shutil.rmtree("xlnet")
    low, high = scores(sparring.load(run.path), OWLS)
    assert low < 15 < 25 < high < 35
    # Right padding would change the score of the shorter text.
    assert scores(run, ["The owl runs.", *OWLS])[0] == pytest.approx(
        scores(run, ["The owl runs."])[0], abs=1e-3
    )


def test_a_frozen_encoder_learns_and_is_saved_by_reference(graded, models):
    shutil.copytree(models / "xlnet", "model")
    run = trained(graded, {"use": "hf_classifier", "model": "model", "role": "grader"})
    assert run.summary["critics"]["c"]["test/qwk"] > 0.7
    assert run.export_critic()["model"]["critic"]["model"]["weights"] == {}
    Path("model/config.json").write_text(Path("model/config.json").read_text() + " ")
    with pytest.raises(sparring.UsageError, match=r"model in .* has changed"):
        scores(sparring.load(run.path), OWLS)


def test_xlnet_learns_to_discriminate(corpus, models):
    critic = {
        "use": "xlnet",
        "model": str(models / "xlnet"),
        "role": "discriminator",
        "lr": 0.005,
        "pretrain_rounds": 12,
    }
    run = trained({"use": "file", "path": str(corpus)}, critic, overrides=["evaluation.samples=50"])
    assert run.summary["stages"]["pretrain"]["metrics"]["accuracy/c"] > 0.85


def direct(folder, *texts):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    with torch.no_grad():
        return model(
            **transformers.AutoTokenizer.from_pretrained(folder)(*texts, return_tensors="pt")
        ).logits[0]


def test_a_model_as_it_is_gives_its_own_outputs(graded, models):
    def score(name, text=OWLS[0], group=None, **options):
        return scores(
            trained(graded, {"use": "hf_classifier", "model": str(models / name), **options}),
            [text],
            group,
        )[0]

    sad, glad = direct(models / "bert", OWLS[0]).softmax(0).tolist()
    assert [score("bert"), score("bert", label="SAD")] == pytest.approx([glad, sad], abs=1e-5)
    paired = pytest.approx(float(direct(models / "reward", "the owl", OWLS[0])), abs=1e-4)
    assert score("reward", pair="the owl") == paired
    assert score("reward", group="the owl", pair_with_group=True) == paired

    first, rest = "the owl runs in the barn", "a cat"
    parts = [float(direct(models / "reward", each)) for each in (first, rest)]
    assert score("reward", f"{first} {rest}", window=8) == pytest.approx(
        (6 * parts[0] + 2 * parts[1]) / 8, abs=1e-4
    )
    assert score("reward", f"{first} {rest}", window=8, long_texts="start") == pytest.approx(
        parts[0], abs=1e-4
    )
    assert score("reward", "[SEP]") == score("reward", "[ sep ]")


@pytest.mark.parametrize(
    ("model", "spoil", "told"),
    [
        ("xlnet", None, "no trained classifier"),
        ("topics", None, "Set `label`.*a, b, c"),
        ("bert", "tokenizer*", "no tokenizer files"),
        ("bert", "*.safetensors", "no trained classifier"),
    ],
)
def test_a_model_that_would_give_nonsense_is_refused_before_training(
    model, spoil, told, graded, models
):
    shutil.copytree(models / model, "model", ignore=spoil and shutil.ignore_patterns(spoil))
    torch.save({}, "model/pytorch_model.bin")
    with pytest.raises(sparring.UsageError, match=told):
        trained(graded, {"use": "hf_classifier", "model": "model"}, out="run")
    assert not Path("run").exists()


def test_a_models_own_code_is_never_run(graded, models):
    shutil.copytree(models / "bert", "model")
    Path("model/theirs.py").write_text(f"open({str(Path('ran').resolve())!r}, 'w')")
    Path("model/config.json").write_text(
        json.dumps({"model_type": "theirs", "auto_map": {"AutoConfig": "theirs.Config"}})
    )
    with pytest.raises(sparring.UsageError, match="could not be loaded"):
        trained(graded, {"use": "hf_classifier", "model": "model"})
    assert not Path("ran").exists()


def test_a_model_that_cannot_be_downloaded_fails_quickly_and_by_name(graded):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": "hub",
            "HF_HUB_CACHE": "hub",
        }
        words = [
            "run",
            "quickstart",
            "--data",
            graded["path"],
            "data.label=grade",
            "critics.real=xlnet",
        ]
        start = time.monotonic()
        result = subprocess.run(
            [sys.executable, "-m", "sparring", *words],
            env=os.environ | hub,
            capture_output=True,
            text=True,
        )
    assert result.returncode == 2
    assert (
        "critics.real: The model 'xlnet/xlnet-base-cased' could not be loaded. Set `model`"
        in result.stderr
    )
    assert "Retrying" not in result.stderr
    assert time.monotonic() - start < 30


def test_a_saved_critic_is_copied_in(graded):
    first = trained(graded, "tfidf", out="first")
    expected = scores(first, OWLS, "up")
    second = trained(graded | {"label": None}, {"use": "saved", "run": "first"})
    shutil.rmtree("first")
    assert scores(sparring.load(second.path), OWLS, "up") == expected
    with pytest.raises(sparring.UsageError, match="first does not exist"):
        trained(graded, {"use": "saved", "run": "first"})


def test_scoring_a_file_uses_its_groups_if_it_has_them(graded, cli):
    run = trained(graded, "tfidf", overrides=["generator.group=up", "data.text=[essay,text]"])
    Path("new.csv").write_text(f"set,essay\nup,{OWLS[0]}\ndown,{OWLS[0]}\n")
    Path("new.txt").write_text(OWLS[0])
    lines = (
        cli("score", run.path, "new.csv").stdout + cli("score", run.path, "new.txt").stdout
    ).splitlines()
    assert [json.loads(line)["scores"]["c"] for line in lines] == pytest.approx(
        [10, 3, 10], rel=0.3
    )
