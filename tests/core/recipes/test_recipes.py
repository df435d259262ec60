from pathlib import Path

import pytest

import sparring
from sparring.recipes.layers import assemble
from sparring.recipes.recipe import resolve
from sparring.recipes.registry import Registry

BASE = """\
data: docstrings
generator:
  use: lstm
  hidden: 16
critics:
  real: cnn
stages:
  pretrain: {use: mle, lr: 1e-3}
  adversarial: reinforce
"""


def load(text=BASE, *overrides, data=None):
    Path("mine.yaml").write_text(text, encoding="utf-8")
    registry = Registry()
    return resolve(assemble("mine.yaml", registry, overrides, data), registry)


def refusal(text=BASE, *overrides):
    with pytest.raises(sparring.UsageError) as caught:
        load(text, *overrides)
    return str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("hidden", "hiden", ["line 4", "generator.hiden", "Did you mean 'hidden'"]),
        ("use: lstm", "use: ltsm", ["line 3", "Did you mean 'lstm'"]),
        ("hidden: 16", "hidden: many", ["line 4", "integer", "'many'"]),
        ("hidden: 16", "hidden: true", ["line 4", "should be a number"]),
        ("hidden: 16", "hidden: 0", ["line 4", "greater than 0"]),
        ("hidden: 16", "hidden: 16\n  hidden: 8", ["line 5", "duplicate key 'hidden'", "line 4"]),
        ("critics:", "critic:", ["line 5", "Did you mean 'critics'"]),
        ("lr: 1e-3", "epoch: 3", ["line 8", "Did you mean 'epochs'"]),
        ("lr: 1e-3", "lr: .nan", ["line 8", "stages.pretrain.lr"]),
        ("lr: 1e-3", "keep: bets", ["line 8", "'best' or 'last'"]),
        ("lr: 1e-3", "freeze: [rael]", ["line 8", "Did you mean 'real'"]),
        ("lr: 1e-3", "after: adversaril", ["line 8", "Did you mean 'adversarial'"]),
        ("lr: 1e-3", "after: pretrain", ["line 8", "cycle"]),
        ("lr: 1e-3", "critic_calls: 5", ["line 8", "asks no critic"]),
        ("lr: 1e-3}", "lr: 1e-3", ["line 9", "not valid YAML"]),
        ("real: cnn", "real: {use: cnn, held_out: true}", ["line 9", "needs a critic"]),
        ("real: cnn", "real: !!python/name:os.system ''", ["line 6", "plain data"]),
        ("real: cnn", "real: &a {use: *a}", ["line 6", "alias"]),
        ("real: cnn", "../real: cnn", ["line 6", "letters"]),
        ("real: cnn", "real: {filters: []}", ["line 6", "as `use`"]),
        ("data: docstrings", "seed: 1", ["`data` is required"]),
        ("data: docstrings", "data: file", ["line 1", "`path` is required"]),
        (": reinforce", ": {use: genetic, selection: splice}", ["line 9", "tournament"]),
        ("stages:", "metrics: [oracle_nll]\nstages:", ["line 7", "These would work: oracle"]),
    ],
)
def test_a_mistake_is_told_with_its_file_and_line(old, new, expected):
    message = refusal(BASE.replace(old, new))
    assert all(part in message for part in ["mine.yaml", *expected]), message


def test_a_mistake_in_an_override_names_the_override():
    assert "override 'generator.hiden=3'" in refusal(BASE, "generator.hiden=3")
    assert "Did you mean 'adversarial'" in refusal(BASE, "stages.adversaril=null")
    assert "key=value" in refusal(BASE, "seed")


def test_scalars_are_read_as_people_mean_them():
    recipe = load(BASE.replace("real: cnn", "no: cnn"), "generator.tied=no", "seed=1_000")
    assert recipe.stages[0].strategy.options.lr == 0.001
    assert list(recipe.critics) == ["no"]
    assert recipe.generator.choice.options.tied is False
    assert recipe.settings.seed == 1000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows(encoding):
    Path("windows.yaml").write_bytes(BASE.replace("\n", "\r\n").encode(encoding))
    assert load("extends: windows.yaml").as_data() == load().as_data()


def test_an_extends_cycle_is_named():
    Path("other.yaml").write_text("extends: mine.yaml")
    assert "mine.yaml -> other.yaml -> mine.yaml" in refusal("extends: other.yaml")


def test_an_alias_bomb_is_refused():
    levels = [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 12)]
    assert "aliases expanded" in refusal("\n".join(["a0: &a0 [1]", *levels]))


def test_a_new_use_drops_old_options_and_keeps_the_engines():
    recipe = load(
        BASE,
        "generator=markov",
        "stages.adversarial={steps: 7, rollouts: 2, freeze: [real]}",
        "stages.adversarial=maligan",
        "critics.real.epochs=2",
        "critics.real.use=kmeans",
    )
    assert [recipe.generator.choice.name, recipe.critics["real"].choice.name] == [
        "markov",
        "kmeans",
    ]
    stage = recipe.stages[1]
    assert (stage.strategy.name, stage.settings.steps, stage.settings.freeze) == (
        "maligan",
        7,
        ["real"],
    )
    assert load(BASE, "generator=lstm").generator.choice.options.hidden == 16


def test_null_removes_a_stage_or_a_critic_and_what_refers_to_it():
    recipe = load("extends: quickstart", "stages.adversarial=null", "critics.real=null")
    assert [stage.name for stage in recipe.stages] == ["pretrain", "evolve"]
    assert recipe.settings.fitness.options.weights == {"topic": 1.0, "fluent": 0.5}
    assert recipe.stages[1].settings.freeze == []


def test_epochs_replace_inherited_steps():
    settings = load("extends: quickstart", "stages.pretrain.epochs=50").stages[0].settings
    assert (settings.epochs, settings.steps) == (50, None)


def test_after_and_loops_decide_the_order():
    loop = "stages.loop={repeat: 2, after: pretrain, stages: {evolve: genetic, tune: mle}}"
    recipe = load(BASE, loop, "stages.first={use: mle, after: start}")
    assert " ".join(stage.name for stage in recipe.stages) == (
        "first pretrain loop-1-evolve loop-1-tune loop-2-evolve loop-2-tune adversarial"
    )


def test_a_path_is_relative_to_where_it_was_written(tmp_path):
    Path("sub").mkdir()
    Path("sub/base.yaml").write_text(
        BASE.replace("docstrings", "{use: file, path: a.txt, valid: v.txt}")
    )
    options = load("extends: sub/base.yaml", "data.test=t.txt").generator.data.options
    assert [options.path, options.valid.path, options.test.path] == [
        tmp_path / name for name in ("sub/a.txt", "sub/v.txt", "t.txt")
    ]


def test_another_data_file_keeps_the_columns_and_drops_the_old_files_details(tmp_path):
    block = "{use: file, path: a.csv, text: body, url: 'http://127.0.0.1/a', valid: v.csv}"
    options = load(BASE.replace("docstrings", block), data="b.csv").generator.data.options
    assert (options.path, options.text, options.url, options.valid) == (
        tmp_path / "b.csv",
        "body",
        None,
        None,
    )


def test_the_filled_in_recipe_reads_back_the_same():
    recipe = load("extends: quickstart", "data={use: file, path: x.csv, text: '1e3', valid: v.csv}")
    assert "dropout: 0.3" in recipe.as_yaml()
    assert load(recipe.as_yaml()).as_data() == recipe.as_data()


def test_default_metrics_suit_the_mix():
    usual = {"bleu", "self_bleu", "distinct", "novelty", "perplexity"}
    assert {metric.name for metric in load().metrics} == usual
    assert {metric.name for metric in load(BASE, "data=oracle").metrics} == usual | {"oracle_nll"}
