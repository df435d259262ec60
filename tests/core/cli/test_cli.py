import json
import subprocess
import sys
from pathlib import Path

import pytest

import sparring
from sparring.runs.terminal import printable


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "sparring", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"torch", "numpy", "sklearn", "pydantic"}


def test_run_prints_texts_metrics_and_the_folder(cli, recipe):
    Path("mine.yaml").write_text(json.dumps(recipe))
    result = cli("run", "mine.yaml", "seed=2")
    best = json.loads(cli("sample", "runs/mine-1", "--best", "-n", 1, "--json").stdout)
    assert best["text"] in result.stdout
    assert all(word in result.stdout for word in ("adversarial", "perplexity", "more varied"))
    assert result.stdout.splitlines()[1] == sparring.load("runs/mine-1").summary["verdict"][0]
    assert result.stdout.count("\n") < 36
    assert result.stdout.endswith("Run folder: runs/mine-1\n")
    assert "Read 300 texts" in result.stderr
    assert cli("resume", "runs/mine-1").stdout == result.stdout


def test_sample(cli, finished):
    words = ("sample", finished.path, "-n", 7, "--prompt", "The old", "--temperature", 0.8)
    lines = cli(*words, "--seed", 4).stdout.splitlines()
    assert lines == finished.sample(7, prompt="The old", temperature=0.8, seed=4)
    assert all(line.startswith("The old") for line in lines)
    assert cli(*words).stdout != cli(*words).stdout


def test_score_keeps_the_files_order(cli, finished):
    Path("new.csv").write_text("id,body\n1,The fox hides.\n2,\n3,zzz\n")
    result = cli("score", finished.path, "new.csv", "data.text=body")
    first, blank, last = map(json.loads, result.stdout.splitlines())
    assert [first, last] == finished.score(["The fox hides.", "zzz"])
    assert blank == {"text": "", "scores": {"real": None, "topic": None}, "fitness": None}
    assert "1 not scored: no text" in result.stderr


def test_list_and_show(cli):
    listed = json.loads(cli("list", "generators", "--json").stdout)
    assert {"kind": "generators", "name": "lstm", "package": "sparring"}.items() <= next(
        each for each in listed if each["name"] == "lstm"
    ).items()
    assert "hidden: 256" in cli("show", "generator", "lstm").stdout
    assert "freeze: []" in cli("show", "reinforce").stdout
    assert cli("list", "recipes").stdout.startswith("recipes: Start here\n  quickstart")
    assert "sparring run quickstart" in cli("show", "quickstart").stdout


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("run quickstrat", "Did you mean 'quickstart'"),
        ("run absent.yaml", "absent.yaml does not exist"),
        ("run quickstart --data absent.txt", "absent.txt does not exist"),
        ("check quickstart --data absent.txt", "absent.txt does not exist"),
        ("run quickstart --data empty.txt", "is empty"),
        ("run quickstart --data short.txt", "too small"),
        ("check quickstart --data short.txt", "too small"),
        ("run quickstart device=cuda:99", "no GPU"),
        ("sample .", "not a run folder"),
        ("sample RUN --stage pretrian", "Did you mean 'pretrain'"),
        ("sample RUN --temperature -1", "greater than or equal to 0"),
        ("sample RUN --best --stage pretrain", "not a finished search"),
        ("list critcs", "Did you mean 'critics'"),
        ("show lsmt", "Did you mean 'lstm'"),
    ],
)
def test_a_users_mistake_exits_with_2_and_writes_nothing(cli, finished, words, told):
    Path("empty.txt").write_text("\n \n")
    Path("short.txt").write_text("One.\nTwo.\n")
    result = cli(*(finished.path if word == "RUN" else word for word in words.split()))
    assert (result.exit_code, result.stdout) == (2, "")
    assert told in result.stderr
    assert not Path("runs").exists()


def test_a_failed_run_exits_with_1_and_says_how_to_resume(cli, recipe):
    Path("mine.yaml").write_text(json.dumps(recipe))
    result = cli("run", "mine.yaml", "stages.more={use: mle, lr: 1e30}", "--out", "my run")
    assert result.exit_code == 1
    assert "finite" in result.stderr
    assert "sparring resume 'my run'" in result.stderr


def test_control_codes_are_shown_and_not_sent():
    assert printable("a\nb \x1b[2J Привет") == "a\\nb \\x1b[2J Привет"
