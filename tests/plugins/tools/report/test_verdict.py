import re

import pytest

import sparring
from sparring_plugins.tools.report.verdict import verdict
from toys import critic_of, plugin

CURVE = [
    {
        "temperature": t,
        "bleu_4": 0.6 - 0.4 * t,
        "self_bleu_4": 1.2 - 0.8 * t,
        "errors": {"bleu_4": 0.003},
    }
    for t in (0.6, 0.8, 1.0, 1.1)
]


def stage(texts=1000, **metrics):
    errors = dict.fromkeys(metrics, 0.003)
    return {
        "searched": False,
        "strategy": "reinforce",
        "critic_calls": 9,
        "steps": 1,
        "texts": texts,
        "metrics": metrics,
        "errors": errors,
    }


def judged(after, curve=CURVE, best_loss=4.0):
    before = stage(bleu_4=0.2, self_bleu_4=0.4, novelty=0.95, distinct_2=0.5, nll=4.0) | {
        "critic_calls": 0,
        "temperatures": curve,
    }
    return " ".join(
        verdict(
            {"baseline": "pre", "critics": {}, "stages": {"pre": before, "gan": after}},
            [],
            [{"stage": "pre", "valid_loss": best_loss}],
        )
    )


@pytest.mark.parametrize(
    ("bleu", "self_bleu", "told"),
    [
        (0.32, 0.56, "gan beat lowering the temperature"),
        (0.25, 0.56, "gan did worse than lowering the temperature"),  # though its BLEU rose
        (0.285, 0.56, "Cannot tell .* within sampling noise"),
        (0.50, 0.90, "Cannot tell .* less varied"),
        (0.30, 0.90, "gan did worse"),
        (0.10, 0.20, "Cannot tell .* more varied"),
        (0.20, 0.20, "gan beat"),
    ],
)
def test_a_stage_is_placed_against_the_temperature_curve(bleu, self_bleu, told):
    assert re.search(told, judged(stage(bleu_4=bleu, self_bleu_4=self_bleu)))


def test_a_collapse_is_worse_however_good_its_few_texts_are():
    told = judged(stage(bleu_4=0.9, self_bleu_4=0.99, distinct_2=0.02))
    assert re.match("Worse.*has collapsed.* 2% of its pairs", told)


def test_it_cannot_tell_without_the_evidence():
    good = {"bleu_4": 0.32, "self_bleu_4": 0.56}
    assert "Cannot tell" in judged(stage(**good), curve=[])
    assert "Cannot tell" in judged(stage(texts=10, **good))
    assert "Cannot tell" in judged(stage(perplexity=3))
    assert re.match(
        "No clear change.*Cannot tell.*overfitted", judged(stage(**good), best_loss=3.5)
    )


def test_a_measure_that_cannot_tell_real_text_from_the_baseline_says_so():
    real = {"real": stage(bleu_4=0.203)}
    assert "cannot tell even real" in judged(stage(bleu_4=0.2, self_bleu_4=0.4) | real)
    real = {"real": stage(bleu_4=0.3)}
    assert "for real texts 0.100" in judged(stage(bleu_4=0.2, self_bleu_4=0.4) | real)


def test_obeying_a_limit_is_no_loss_and_large_scores_are_told_apart(recipe):
    critics = {"owls": "owls", "size": {"use": "size", "at_most": 1020}}
    stages = {"pretrain": "mle", "learn": {"use": "replay", "steps": 2, "texts": 60, "lr": 0.2}}
    changes = {"generator": "markov", "critics": critics, "stages": stages}
    toys = {"owls": critic_of(lambda t: t.count("owl")), "size": critic_of(lambda t: 1000 + len(t))}
    overrides = {"fitness": {"use": "sum", "weights": {"size": 0}}, "evaluation.samples": 1000}
    summary = sparring.run(recipe | changes, overrides, plugins=[plugin(critics=toys)]).summary
    (size,) = (each for each in summary["findings"] if each.get("metric") == "score/size")
    assert size["after"] < size["before"]
    assert (size["unseen_after"] < size["unseen_before"]) == (size["gain"] > 0)
    assert re.search(r"size went from 1,0\d\d to 1,0\d\d", " ".join(summary["verdict"]))


def test_a_gain_from_copying_or_collapse_is_said_to_be_so():
    told = judged(stage(bleu_4=0.32, self_bleu_4=0.56, novelty=0.4, distinct_2=0.2))
    assert "60% of its words are copied" in told
    assert "lost variety" in told


@pytest.mark.parametrize("seed", range(3))
def test_a_stage_that_changes_nothing_is_never_a_gain(recipe, seed):
    changes = {
        "generator": "markov",
        "stages.adversarial": {"steps": 1, "lr": 1e-9},
        "stages.evolve": None,
    }
    run = sparring.run(recipe, changes | {"evaluation.samples": 400, "seed": seed})
    assert run.summary["verdict"][0].startswith(("No clear change", "Worse"))


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({}, "evolve beat best-of-N"),
        ({"crossover": [], "mutation": [], "steps": 1}, "within sampling noise"),
        (
            {"survival": {"use": "generational", "elites": 0}, "selection": {"size": 1}},
            "did worse than best-of-N",
        ),
        ({"control": False}, "Cannot tell whether evolve beat best-of-N"),
    ],
)
def test_a_search_is_set_against_best_of_n(recipe, options, told):
    stages = {"evolve": {"use": "genetic", "steps": 12, "population": 24} | options}
    changes = {
        "generator": {"use": "markov", "sentences": 8},
        "critics": {"toy": "toy"},
        "stages": stages,
    }
    run = sparring.run(
        recipe | changes, plugins=[plugin(critics={"toy": critic_of(lambda t: t.count("owl"))})]
    )
    assert told in run.summary["verdict"][1]
    calls = run.summary["critics"]["toy"]["calls"]
    assert calls.get("control", 0) == (calls["strategy"] if options.get("control", True) else 0)


def test_a_search_against_a_learning_discriminator_has_no_fair_control(finished):
    assert any("a discriminator learned to spot" in each for each in finished.summary["verdict"])
