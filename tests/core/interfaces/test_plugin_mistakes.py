"""A plugin that returns the wrong thing is named."""

from pathlib import Path

import pytest

import sparring
from toys import critic_of, plugin


def returning(base, method, value):
    return type("Mine", (base,), {method: lambda self, *details: value})


@pytest.mark.parametrize(
    ("kind", "component", "override", "told"),
    [
        (
            "operators",
            returning(sparring.Crossover, "cross", "a text"),
            "stages.evolve.crossover=mine",
            "'mine' returned 'a text'",
        ),
        (
            "metrics",
            returning(sparring.Metric, "measure", 3.0),
            "metrics=mine",
            "Mine must return a mapping",
        ),
        (
            "metrics",
            returning(sparring.Metric, "measure", {"novelty": 0}),
            "metrics=[novelty,mine]",
            "'novelty', a name that is taken",
        ),
        (
            "fitness",
            returning(sparring.Fitness, "combine", [1]),
            "fitness=mine",
            "Mine must return a sparring.Merit",
        ),
    ],
)
def test_a_wrong_return_value_names_its_component(recipe, kind, component, override, told):
    with pytest.raises(sparring.RunError, match=told):
        sparring.run(recipe, [override], plugins=[plugin(**{kind: {"mine": component}})])


def test_a_critic_that_scores_nothing_heads_the_verdict(recipe):
    run = sparring.run(
        recipe,
        ["critics.topic=mine"],
        plugins=[plugin(critics={"mine": critic_of(lambda text: None)})],
    )
    assert run.summary["verdict"][1].startswith("The critics gave no score to 100%")


def test_a_report_overwrites_only_a_page(finished, cli):
    Path("data.csv").write_text("mine")
    assert cli("report", finished.path, "--out", "data.csv").exit_code == 2
    assert Path("data.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("override", "told"),
    [
        ("stages.evolv.steps=3", "Did you mean 'evolve'"),
        ("stages.evolve={min_length: 9, max_length: 3}", "above its max_length"),
    ],
)
def test_check_finds_these_too(recipe, override, told):
    with pytest.raises(sparring.UsageError, match=told):
        sparring.check(recipe, [override])
