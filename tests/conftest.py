import csv
import json
import os
import random
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner

import sparring
from chat_server import serving, usual_answer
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
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("SPARRING_DATA", str(tmp_path / "data"))


@pytest.fixture(autouse=True)
def _seeded():
    """The engine seeds these itself. Tests that call a component directly rely on this."""
    random.seed(0)
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def _no_waiting_to_retry(monkeypatch):
    monkeypatch.setattr("sparring.scoring.sending.FIRST_WAIT", 0)
    monkeypatch.setattr("sparring_plugins.chat.writing.FIRST_WAIT", 0)


@pytest.fixture
def endpoint(monkeypatch):
    """A chat server of the test's own, as the default endpoint."""
    with serving() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-4711")
        yield server


@pytest.fixture(scope="session")
def chat_model():
    """Options that name a chat server which all tests share."""
    with serving() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHARED_BASE_URL", server.url)
        server.answer = lambda asked, number: usual_answer(asked, 0)
        yield {"model": "small", "endpoint": "shared"}


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    """Data options for 240 different questions, each answered by the animal that it names."""
    path = tmp_path_factory.mktemp("pairs") / "pairs.jsonl"
    rows = [
        {"question": f"{n} {ask} the {animal}?", "reply": f"The {animal} {verb}.", "animal": animal}
        for n in range(20)
        for ask in ("Where is", "And", "What about")
        for animal in ("cat", "dog", "owl", "hen")
        for verb in ("sleeps", "runs")
    ]
    path.write_text("".join(json.dumps(each) + "\n" for each in rows))
    return {"use": "file", "path": str(path), "prompt": "question", "text": "reply"}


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


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with the tiny models xlnet, bert, reward, topics and gpt2."""
    import tiny_models

    return tiny_models.build(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    """Data options for texts of three sentences, graded by their owls on a scale for each group."""
    path, pool = tmp_path_factory.mktemp("graded") / "graded.csv", sentences(1800, seed=1)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "grade", "set"])
        for row in range(600):
            text = " ".join(pool[3 * row : 3 * row + 3])
            writer.writerow(
                [text, 10 + 10 * text.count("owl"), "up"]
                if row % 2
                else [text, 3 - text.count("owl"), "down"]
            )
    return {"use": "file", "path": str(path), "label": "grade", "group": "set"}


@pytest.fixture(scope="session")
def tiny_parts(models, finished, chat_model):
    """Every built-in generator and critic, at its smallest."""
    fnet = {"embedding": 16, "feed_forward": 16}
    adversary = {"embedding": 8, "pretrain_rounds": 1, "round_size": 8}
    generators = {
        "markov": {},
        "uniform": {},
        "saved": {"run": str(finished.path)},
        "chat": chat_model,
        "lstm": {"embedding": 12, "hidden": 16},
        "fnet": fnet | {"layers": 1},
        "fnet_vae": fnet | {"layers": 1, "latent": 2},
        "fnet_autoencoder": fnet | {"heads": 2, "head_size": 4},
        "hf_lm": {"model": str(models / "gpt2"), "max_length": 12},
    }
    critics = {
        "cnn": adversary | {"filters": [[2, 4]]},
        "rnn": adversary | {"hidden": 4},
        "fnet": adversary | {"layers": 1, "feed_forward": 8},
        "kmeans": {"clusters": 2},
        "tfidf": {"features": 50},
        "hf_classifier": {"model": str(models / "bert")},
        "xlnet": {"model": str(models / "xlnet"), "epochs": 1, "batch_size": 128},
        "teacher": {"model": str(models / "gpt2"), "texts": 16},
        "fluency": {},
        "rules": {"max_characters": 500},
        "chat": chat_model | {"rubric": "Rate it from 1 to 5."},
        "saved": {"run": str(finished.path), "critic": "real"},
    }
    return {"generators": generators, "critics": critics, "operators": {"rewrite": chat_model}}
