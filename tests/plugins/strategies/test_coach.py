import pytest
import torch

import sparring
from toys import outcome, plugin


class LikesOwls(sparring.Critic):
    def score(self, samples):
        return [float("owl" in text) for text in samples.texts]

    def advice(self, samples, tokens):
        advice = torch.zeros(int(tokens.predicted.sum()), tokens.tokenizer.outputs)
        advice[:, tokens.tokenizer.encode("owl")] = 3.0
        return advice


def coached(recipe, critic=LikesOwls, keys=None, options=None, **stage):
    usual = {
        "use": "coach",
        "steps": 12,
        "texts": 16,
        "batch_size": 8,
        "lr": 0.03,
        "max_rise": None,
    }
    changes = {
        "critics": {"owls": {"use": "owls", **(keys or {})}},
        "stages": {"pretrain": {"use": "mle", "steps": 80, "lr": 0.03}, "learn": usual | stage},
        "metrics": ["perplexity"],
        "evaluation": {"samples": 400, "temperatures": []},
    }
    plugins = [plugin(critics={"owls": critic})]
    return sparring.run(recipe | changes, plugins=plugins, **options or {})


def gain(run):
    scores = run.table()["score/owls"]
    return scores["learn"] - scores["pretrain"]


def test_advice_is_followed_in_the_critics_direction_and_shuffled_advice_is_not(recipe):
    assert gain(coached(recipe)) > 0.25
    assert gain(coached(recipe, keys={"lower_is_better": True})) < -0.05
    assert gain(coached(recipe, fitness="shuffled")) == pytest.approx(0, abs=0.1)


def test_the_validation_loss_rises_no_further_than_it_may(recipe):
    free, held = (coached(recipe, max_rise=each) for each in (None, 0.001))
    rises = [run.table()["nll"]["learn"] / run.table()["nll"]["pretrain"] for run in (free, held)]
    assert rises[1] <= 1.001 < rises[0]
    assert 0 < held.summary["stages"]["learn"]["share_kept"] < 1


def test_every_text_that_is_advised_on_counts_and_keeps_to_the_cap(recipe):
    sent = []

    class Counted(LikesOwls):
        def score(self, samples):
            sent.append(len(samples))
            return super().score(samples)

        def advice(self, samples, tokens):
            sent.append(len(tokens))
            return super().advice(samples, tokens)

    summary = coached(recipe, Counted, {"max_calls": 100}).summary
    assert sum(summary["critics"]["owls"]["calls"].values()) == sum(sent) <= 100
    assert summary["stages"]["learn"]["critic_calls"] == 64


def test_a_resumed_run_ends_as_an_uninterrupted_one_does(recipe):
    class Interrupter(sparring.Observer):
        def step_finished(self, stage, figures):
            if (stage.name, stage.step) == ("learn", 5):
                stage.interrupt()

    with pytest.raises(KeyboardInterrupt):
        coached(recipe, max_rise=0.001, options={"out": "cut", "observers": [Interrupter()]})
    resumed = coached(recipe, max_rise=0.001, options={"out": "cut", "or_resume": True})
    assert outcome(resumed) == outcome(coached(recipe, max_rise=0.001))


def test_advice_of_another_shape_is_explained(recipe):
    class Wrong(LikesOwls):
        def advice(self, samples, tokens):
            return torch.zeros(len(tokens))

    with pytest.raises(sparring.RunError, match="finite numbers as advice"):
        coached(recipe, Wrong)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({}, "'real' only scores whole texts"), ({"generator": "markov"}, "`Predicts`.*lstm")],
)
def test_a_mix_that_cannot_be_coached_is_refused(recipe, changes, message):
    with pytest.raises(sparring.UsageError, match=message):
        sparring.check(recipe | changes | {"stages": {"learn": "coach"}})
