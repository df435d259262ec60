from pathlib import Path

import pytest

import sparring
from toys import sentences


@pytest.fixture
def overfitting(recipe):
    Path("few.txt").write_text("\n".join(sentences(20)))
    stage = {"use": "mle", "epochs": 120, "lr": 0.05, "decay": "none", "patience": None}
    changes = {"data": {"use": "file", "path": "few.txt"}, "stages": {"pretrain": stage}}
    return recipe | changes | {"critics": None, "metrics": ["perplexity"]}


@pytest.mark.parametrize(("keep", "pick"), [("best", min), ("last", lambda losses: losses[-1])])
def test_which_weights_are_kept(overfitting, keep, pick):
    run = sparring.run(overfitting, [f"stages.pretrain.keep={keep}"])
    losses = [line["valid_loss"] for line in run.log()]
    assert min(losses) < min(losses[0], losses[-1]) - 0.1
    assert run.summary["stages"]["pretrain"]["metrics"]["nll"] == pytest.approx(
        pick(losses), abs=1e-5
    )


def test_patience_ends_the_stage(overfitting):
    losses = [
        line["valid_loss"]
        for line in sparring.run(overfitting, ["stages.pretrain.patience=3"]).log()
    ]
    assert losses.index(min(losses)) == len(losses) - 4


def test_markov_just_counts(overfitting):
    run = sparring.run(overfitting, ["generator=markov"])
    assert run.summary["stages"]["pretrain"]["steps"] == 1
    assert sum(text in sentences(20) for text in run.sample(50, seed=0)) > 10
