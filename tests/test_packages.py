"""Plugins as users get them: built, installed and found through their entry points."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import sparring

ROOT = Path(__file__).parent.parent


def installed(package):
    """An environment in which the package is installed beside sparring."""
    words = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        "site",
    ]
    subprocess.run([sys.executable, "-m", "pip", *words, package], check=True)
    return os.environ | {"PYTHONPATH": str(Path("site").resolve())}


def python(environment, *words):
    result = subprocess.run(
        [sys.executable, "-m", *words], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_new_plugin_installs_and_passes_its_own_tests(cli):
    assert cli("new", "plugin", "my-sounds").exit_code == 0
    assert "7 passed" in python(installed("./my-sounds"), "pytest", "my-sounds")
    assert [cli("new", "plugin", name).exit_code for name in ("my-sounds", "json", "9 lives")] == [
        2
    ] * 3


def test_the_smiles_example_raises_its_objective_and_resumes():
    environment = installed(ROOT / "examples/smiles")
    small = [
        "stages.pretrain.steps=250",
        "generator.hidden=64",
        "stages.adversarial.steps=50",
        "evaluation.temperatures=[]",
    ]
    command = [sys.executable, "-m", "sparring", "run", "smiles-qed", *small, "--out", "run"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("pretrain: 250 steps"))
        process.send_signal(signal.SIGTERM)
        assert "sparring resume run" in process.stderr.read()
    with pytest.raises(sparring.UsageError, match="plugin sparring-smiles, which is not loaded"):
        sparring.resume("run")
    python(environment, "sparring", "resume", "run")
    before, after = (
        each["metrics"]["fitness"] for each in sparring.load("run").summary["stages"].values()
    )
    assert after > before + 0.1


def test_a_new_recipe_is_valid_and_never_overwrites(cli, corpus):
    assert [cli("new", "recipe", "mine").exit_code for _ in range(2)] == [0, 2]
    assert cli("check", "mine.yaml", "--data", corpus).exit_code == 0


def test_the_schema_accepts_every_shipped_recipe_and_no_misspelt_option(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").stdout))
    validator.check_schema(validator.schema)
    for path in (ROOT / "recipes/sparring_recipes").glob("*.yaml"):
        validator.validate(sparring.check(path, read=False).as_data())
    validator.validate(
        yaml.safe_load((ROOT / "recipes/sparring_recipes/evolve-distill.yaml").read_text())
    )
    for wrong in ({"use": "lstm", "hiden": 3}, {"use": "lstm", "hidden": 0}, "lsmt"):
        assert not validator.is_valid({"generator": wrong})
