import json
import os
import random
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

import sparring
from benchmarks import kills
from toys import outcome

CRITIC = """
from os.path import exists
import sparring

@sparring.hookimpl
def sparring_critics():
    return {"mine": sparring.Critic.of(lambda text: len(text) / (not exists("broken")))}
"""


def command(*words, limit=None):
    return subprocess.run(
        [sys.executable, "-m", "sparring", *map(str, words)],
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
    )


class At(sparring.Observer):
    def __init__(self, stage, action):
        self.stage, self.action = stage, action

    def step_finished(self, stage, figures):
        if (stage.name, stage.step) == (self.stage, 2):
            self.action(stage)


@pytest.mark.parametrize("strategy", ["mle", "reinforce", "genetic"])
def test_a_killed_run_resumes_to_the_same_result(strategy, tmp_path):
    done, in_writes, same = kills.trial(strategy, 2, tmp_path)
    assert (done, same) == (2, True)
    assert in_writes >= 1


def test_a_full_disk_leaves_the_last_checkpoint(recipe, finished, monkeypatch):
    def full(file):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(sparring.RunError, match="no room to write"):
        sparring.run(
            recipe, out="run", observers=[At("evolve", lambda _: patch.setattr(os, "fsync", full))]
        )
    assert sparring.load("run").sample(3, seed=0) == finished.sample(3, seed=0)
    assert outcome(sparring.resume("run")) == outcome(finished)


def test_a_nan_loss_leaves_the_last_checkpoint(recipe, finished):
    def spoil(stage):
        next(stage.generator.parameters()).data.fill_(float("nan"))

    with pytest.raises(sparring.RunError, match="no longer a finite number"):
        sparring.run(recipe, out="run", observers=[At("adversarial", spoil)])
    assert sparring.load("run").summary["status"] == "failed"
    assert outcome(sparring.resume("run")) == outcome(finished)


def test_a_plugin_that_fails_changes_or_is_missing_is_named(recipe, cli):
    Path("mine.py").write_text(CRITIC)
    changes = {"critics": {"c": "mine"}}
    with pytest.raises(
        sparring.RunError, match=r"critic 'c' raised ZeroDivisionError.*mine\.py, line 7"
    ):
        sparring.run(
            recipe | changes,
            out="run",
            plugins=["mine.py"],
            observers=[At("evolve", lambda _: Path("broken").touch())],
        )
    assert "Traceback" in Path("run/error.log").read_text()
    again = cli("resume", "run", "--plugin", "mine.py")
    assert (again.exit_code, "Traceback" in again.stderr) == (1, False)
    assert "add: --plugin" in cli("resume", "run").stderr
    Path("mine.py").write_text(CRITIC + "# edited")
    assert "mine.py has changed" in cli("resume", "run", "--plugin", "mine.py").stderr


def test_a_run_in_progress_can_be_sampled_and_not_written_to(recipe):
    results = []

    def visit(stage):
        results.extend([command("sample", "run", "-n", 2), command("resume", "run")])

    sparring.run(recipe, out="run", observers=[At("adversarial", visit)])
    assert (results[0].returncode, results[0].stdout.count("\n")) == (0, 2)
    assert (results[1].returncode, "Another process is writing" in results[1].stderr) == (2, True)


def test_sample_stops_quietly_under_head(finished):
    words = [sys.executable, "-m", "sparring", "sample", finished.path, "-n", "1000000000"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_strangers_checkpoint_cannot_name_files_outside_its_folder(recipe):
    with pytest.raises(KeyboardInterrupt):
        sparring.run(recipe, out="run", observers=[At("pretrain", lambda stage: stage.interrupt())])
    Path("mine.jsonl").write_text("mine")
    manifest = next(Path("run").glob("checkpoints/*/checkpoint.json"))
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"logs": {"../mine": 0}}))
    with pytest.raises(sparring.RunError, match="cannot name a log"):
        sparring.resume("run")
    assert Path("mine.jsonl").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("r.yaml", "# padding\n" * 10**6, "at most 256,000 bytes"),
        ("r.yaml", "a: " + "[" * 100_000, "nested more than 32"),
        (
            "r.yaml",
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 25)),
            "50,000 values",
        ),
        ("t.txt", "word " * 400_000, "one may have 1,000,000"),
    ],
    ids=["size", "nesting", "aliases", "text"],
)
def test_past_a_limit_it_refuses_quickly_in_little_memory(name, content, told):
    Path(name).write_text(content)
    start = time.monotonic()
    words = [name] if name == "r.yaml" else ["quickstart", "--data", name]
    result = command("check", *words, limit=(resource.RLIMIT_DATA, 2 * 10**9))
    assert (result.returncode, told in result.stderr) == (2, True)
    assert time.monotonic() - start < 45


def test_any_mangled_recipe_or_override_is_valid_or_a_users_mistake(recipe):
    chance, text, refused = random.Random(0), yaml.safe_dump(recipe, sort_keys=False), 0
    scraps = [
        "null",
        "[]",
        "{}",
        "-1",
        "1e999",
        ".nan",
        "true",
        "''",
        "*x",
        "&x",
        ":",
        "- ",
        "\t",
        "é",
        "use",
        "\n",
        "{use: 3}",
        "[[1]]",
        "~",
        "\0",
        "!!set",
        "? ",
    ]
    keys = [
        *recipe,
        "use",
        "pretrain",
        "real",
        "steps",
        "path",
        "after",
        "loop",
        "stages",
        "extends",
        "sentences",
        "observers",
        "0",
    ]
    for _ in range(300):
        words = text.split(" ")
        words[chance.randrange(len(words))] = chance.choice(scraps) + "\n" * chance.randint(0, 1)
        Path("r.yaml").write_text(" ".join(words))
        override = (
            f"{'.'.join(chance.choices(keys, k=chance.randint(1, 3)))}={chance.choice(scraps)}"
        )
        for arguments in (("r.yaml",), (recipe, [override])):
            try:
                resolved = sparring.check(*arguments, read=False)
            except sparring.UsageError:
                refused += 1
            else:
                Path("again.yaml").write_text(resolved.as_yaml())
                assert sparring.check("again.yaml", read=False).as_data() == resolved.as_data()
    assert 300 < refused < 600


def test_a_run_begun_on_a_full_disk_can_be_run_again(recipe, monkeypatch):
    def full(file):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(sparring.RunError, match="no room to write"):
        patch.setattr(os, "fsync", full)
        sparring.run(recipe, out="run")
    assert sparring.run(recipe, out="run").summary["status"] == "finished"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_printing_to_a_full_disk_is_one_line(finished):
    with Path("/dev/full").open("w") as full:
        words = [sys.executable, "-m", "sparring", "sample", finished.path]
        result = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n"), "no room" in result.stderr) == (
        1,
        1,
        True,
    )


def test_a_read_only_folder_and_a_model_too_large_are_told(recipe, cli, monkeypatch):
    def refuse(lock, **options):
        raise PermissionError(13, "Permission denied", lock.lock_file)

    with pytest.raises(sparring.RunError, match="needs more memory"):
        sparring.run(recipe, ["generator.hidden=1000000000000"])
    with pytest.raises(KeyboardInterrupt):
        sparring.run(recipe, out="run", observers=[At("pretrain", lambda stage: stage.interrupt())])
    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    assert "Permission denied" in cli("resume", "run").stderr


def test_two_runs_at_once_get_two_folders():
    assert sparring.unused_folder("mine") != sparring.unused_folder("mine")


def test_a_rename_waits_for_a_reader_to_let_go(monkeypatch):
    replace, refusals = Path.replace, [PermissionError(13, "in use")] * 2

    def busy(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", busy)
    sparring.write_file(Path("a.txt"), "mine")
    assert Path("a.txt").read_text() == "mine"


def test_what_finder_leaves_does_not_change_a_folders_digest():
    Path("model").mkdir()
    Path("model/weights").write_text("1")
    before = sparring.digest(Path("model"))
    Path("model/.DS_Store").write_text("x")
    assert sparring.digest(Path("model")) == before
