"""Any generator, any critic, any strategy."""

import pytest

import sparring
from benchmarks.setting import Setting
from sparring.recipes.registry import Registry
from toys import critic_of, plugin

GENERATORS, CRITICS = (list(Registry().names(kind)) for kind in ("generators", "critics"))
GENERATORS.remove("saved")  # it stands for one of the others
STAGES = {
    "reinforce": {"batch_size": 4, "rollouts": 1},
    "maligan": {"batch_size": 4},
    "replay": {"batch_size": 4, "texts": 8, "updates": 2},
    "genetic": {"population": 4, "control": False},
}


@pytest.mark.parametrize("critic", CRITICS)
@pytest.mark.parametrize("generator", GENERATORS)
def test_every_mix_runs_or_is_refused_for_a_reason(generator, critic, tiny_parts, graded):
    recipe = {
        "data": graded | {"only_group": "up", "rows": 120},
        "tokenizer": {"max_length": 10},
        "generator": {"use": generator, **tiny_parts["generators"][generator]},
        "critics": {"critic": {"use": critic, **tiny_parts["critics"][critic]}},
        "stages": {name: {"use": name, "steps": 2, **options} for name, options in STAGES.items()},
        "metrics": [],
        "evaluation": {"samples": 4},
        "observers": [{"use": "alarms", "enabled": False}],
    }
    abilities = Registry().names("generators")[generator].value
    if critic in ("teacher", "fluency") and not issubclass(abilities, sparring.Likelihood):
        with pytest.raises(sparring.UsageError, match=f"{critic} needs a generator"):
            sparring.check(recipe | {"stages": {"search": "genetic"}})
        return
    if generator in ("uniform", "chat"):
        for name in ("reinforce", "maligan", "replay"):
            with pytest.raises(sparring.UsageError, match=f"{name} needs a generator.*lstm"):
                sparring.check(recipe)
            del recipe["stages"][name]
    run = sparring.run(recipe)
    stages = run.summary["stages"].values()
    assert [(each["steps"], each["critic_calls"] > 0) for each in stages] == [(2, True)] * len(
        recipe["stages"]
    )
    assert len(run.sample(2)) == 2
    assert run.score(["The owl sleeps."])[0]["fitness"] is not None


@pytest.mark.parametrize("critic", ["tfidf", "xlnet"])
def test_a_grader_with_no_labels_is_refused(critic, recipe):
    with pytest.raises(sparring.UsageError, match=r"learns from labels.*data\.label"):
        sparring.check(recipe, {"critics.real": critic})


def learnable(generator, tiny_parts, recipe, stage, **keys):
    """The mean of a toy goal, the share of a text that is the letter e, before and after."""
    toy = critic_of(lambda text: 20 * text.count("e") / (len(text) + 5))
    chosen = {"use": generator, **tiny_parts["generators"][generator], **keys}
    changes = {"generator": chosen, "critics": {"toy": "toy"}, "stages": {"learn": stage}}
    strategy = Setting(recipe | changes, plugins=[plugin(critics={"toy": toy})]).strategy(
        "learn", 30
    )

    def mean():
        values = strategy.judge.aside(
            strategy.stage.texts(200, sparring.Stream(0)), sparring.Stream(0)
        ).value
        return sparring.Estimate.mean_of(values)

    before = mean()
    for step in range(30):
        strategy.step(sparring.Stream(step))
    return before, mean()


@pytest.mark.parametrize(
    ("generator", "strategy"),
    [(g, s) for g in GENERATORS for s in STAGES if g not in ("uniform", "chat") or s == "genetic"],
)
def test_fitness_rises_on_a_learnable_goal(generator, strategy, tiny_parts, recipe):
    rate = {"lr": 0.1 if generator == "markov" else 0.02, "batch_size": 32}
    options = {
        "reinforce": rate | {"rollouts": 0},
        "maligan": rate,
        "replay": rate | {"texts": 32, "updates": 1},
        "genetic": {"population": 20, "max_length": 40},
    }
    before, after = learnable(generator, tiny_parts, recipe, {"use": strategy, **options[strategy]})
    assert after > before + 6 * before.error


@pytest.mark.parametrize("generator", ["markov", "fnet_vae"])
def test_a_writer_of_several_sentences_learns_from_rollouts(generator, tiny_parts, recipe):
    stage = {"use": "reinforce", "lr": 0.05, "batch_size": 8, "rollouts": 1}
    before, after = learnable(generator, tiny_parts, recipe, stage, sentences=2)
    assert after > before + 6 * before.error


def test_evolution_and_distilling_alternate_and_teach_the_generator(recipe):
    loop = {
        "evolve": {"use": "genetic", "steps": 4, "population": 30},
        "distill": {"use": "distill", "steps": 10},
    }
    changes = {
        "generator": "markov",
        "critics": {"toy": "toy"},
        "stages": {"pretrain": "mle", "loop": {"repeat": 2, "stages": loop}},
    }
    toy = plugin(critics={"toy": critic_of(lambda text: float("owl" in text))})
    run = sparring.run(recipe | changes, ["evaluation.samples=200"], plugins=[toy])
    fitness = {name: each["metrics"]["fitness"] for name, each in run.summary["stages"].items()}
    assert fitness["loop-2-distill"] > fitness["pretrain"] + 0.3
    founders = [each for each in run.records("ancestry", "loop-2-evolve") if not each["parents"]]
    assert {tuple(each["made_by"]) for each in founders} == {("generator",)}
    with pytest.raises(sparring.UsageError, match="needs a population"):
        sparring.check(recipe, {"stages.adversarial": "distill"})
