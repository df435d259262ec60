"""Run folders that released versions wrote. A fixture is never made again."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

import sparring

HERE = Path(__file__).parent
GENERATORS = ["lstm", "markov", "uniform", "fnet", "fnet_vae", "fnet_autoencoder", "hf_lm"]


def assert_same_scores(run):
    for stage in run.summary["stages"]:
        records = run.samples(stage)
        scored = run.score([each["text"] for each in records], stage=stage)
        for old, new in zip(records, scored, strict=True):
            assert new["scores"] == pytest.approx(old["scores"], abs=1e-4)
            assert new["fitness"] == pytest.approx(old["fitness"], abs=1e-3)
        assert len(run.sample(2, stage=stage)) == 2


def unpacked(version):
    """Small runs that between them have every generator and critic of their version."""
    with tarfile.open(HERE / f"format-{version}.tar.xz") as archive:
        archive.extractall(filter="data")
    for path in Path("runs").glob("*/recipe.yaml"):
        path.write_text(path.read_text().replace("/tmp/runs", str(Path("runs").resolve())))
    return json.loads(Path("runs/expected.json").read_text())


def test_a_run_of_several_stages_in_format_1_opens_whole(cli):
    shutil.copytree(HERE / "format-1", "run")
    run = sparring.load("run")
    assert run.summary["format"] == 1
    assert_same_scores(run)
    greedy = Path("run/greedy.txt").read_text().splitlines()
    assert run.sample(1, temperature=0, stage="pretrain") == greedy
    assert run.recipe().stages[-1].name == "evolve"
    assert cli("report", "run").exit_code == 0


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("generator", GENERATORS)
def test_every_generator_and_critic_opens_with_the_same_scores_and_winners(version, generator, cli):
    expected, run = unpacked(version)[generator], sparring.load(f"runs/{generator}")
    assert run.summary["format"] == version
    assert_same_scores(run)
    assert run.best(6) == [each for each in expected["best"] if each["fitness"] is not None]
    assert run.sample(1, temperature=0, seed=0) == expected["greedy"]
    assert cli("report", run.path).exit_code == 0


@pytest.mark.parametrize("version", [1, 2])
def test_an_interrupted_run_goes_on_and_a_finished_one_is_reused(version):
    unpacked(version)
    before = sparring.load("runs/interrupted").log()
    run = sparring.resume("runs/interrupted")
    assert (run.log()[:1], len(run.log()), run.summary["format"]) == (before, 3, 2)
    reused = sparring.run("runs/lstm/recipe.yaml", start_from="runs/lstm:evolve", out="again")
    assert {e["text"] for e in reused.samples()} == {
        e["text"] for e in sparring.load("runs/lstm").samples()
    }


def test_a_newer_format_is_named(finished):
    shutil.copytree(finished.path, "run")
    Path("run/summary.json").write_text(json.dumps(finished.summary | {"format": 99}))
    with pytest.raises(sparring.UsageError, match="has run format 99"):
        sparring.load("run")
