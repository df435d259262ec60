import os
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner

import sparring
from sparring.cli import main
from toys import sentences, tiny_recipe

# Test workers share the cores, and so do the commands that they start.
torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"
REAL_DATA = Path(os.environ.get("SPARRING_DATA", "data")).resolve()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a GPU")


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARRING_DATA", str(tmp_path / "data"))


@pytest.fixture
def real_file():
    """Finds a file under SPARRING_DATA, or skips the test."""

    def find(name):
        if not (REAL_DATA / name).exists():
            pytest.skip(f"SPARRING_DATA has no {name}")
        return REAL_DATA / name

    return find


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "animals.txt"
    path.write_text("\n".join(sentences(300)), encoding="utf-8")
    return path


@pytest.fixture
def recipe(corpus):
    return tiny_recipe(corpus)


@pytest.fixture(scope="session")
def finished(corpus, tmp_path_factory):
    """A finished run of the tiny recipe. Tests must not change it."""
    return sparring.run(tiny_recipe(corpus), out=tmp_path_factory.mktemp("finished") / "run")


@pytest.fixture
def cli():
    def invoke(*words):
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    return invoke
