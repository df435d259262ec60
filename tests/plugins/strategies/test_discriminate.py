import pytest

import sparring


def test_only_the_discriminator_learns_until_it_is_accurate_enough(recipe):
    stage = {"use": "discriminate", "until": 0.95, "check_every": 5, "steps": 300}
    recipe["stages"] = {"pretrain": {"use": "mle", "steps": 0}, "critic": stage}
    run = sparring.run(recipe, ["critics.real.pretrain_rounds=0", "evaluation.samples=200"])
    before, after = run.summary["stages"].values()
    assert 5 < after["steps"] < 300
    assert (
        before["metrics"]["train_accuracy/real"]
        < 0.7
        < 0.9
        < after["metrics"]["train_accuracy/real"]
    )
    assert run.sample(9, seed=0) == run.sample(9, seed=0, stage="pretrain")
    with pytest.raises(sparring.UsageError, match="needs a discriminator"):
        sparring.check(recipe, {"critics.real": None})
