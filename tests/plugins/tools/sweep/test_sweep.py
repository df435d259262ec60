import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml

import sparring
from browser import visit
from sparring_plugins.tools.sweep.grid import alternatives
from toys import outcome

PLUGIN = """
import os, time
import sparring

class Owls(sparring.Critic):
    class Options(sparring.Options):
        word: str = "owl"

    def score(self, samples):
        if self.options.word == "=fail()":
            raise ValueError("no such word")
        time.sleep(float(os.environ.get("PAUSE", 0)))
        return [text.count(self.options.word) for text in samples.texts]

@sparring.hookimpl
def sparring_critics():
    return {"owls": Owls}
"""
WORDS = [
    "r.yaml",
    "critics.c.word=owl,cat",
    "--seeds",
    "2",
    "--plugin",
    "owls.py",
    "--threads",
    "1",
]


@pytest.fixture(autouse=True)
def _files(recipe, corpus):
    Path("owls.py").write_text(PLUGIN)
    Path("my texts.txt").write_bytes(corpus.read_bytes())
    changes = {
        "data": {"use": "file", "path": "my texts.txt", "text": ["essay", "text"]},
        "critics": {"c": "owls"},
        "evaluation": {"samples": 30, "temperatures": []},
    }
    Path("r.yaml").write_text(yaml.safe_dump(recipe | changes, sort_keys=False))


def start(*words, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    )


def rows(path):
    with Path(path).open(newline="") as file:
        return [
            {k: v for k, v in row.items() if not k.startswith("seconds")}
            for row in csv.DictReader(file)
        ]


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_values_split_at_commas_outside_brackets_and_quotes():
    assert alternatives("a, b,a") == ["a", "b"]
    assert alternatives("[1,2],{use: x, y: 'p,q'},\"r,s\",it's,so's") == [
        "[1,2]",
        "{use: x, y: 'p,q'}",
        '"r,s"',
        "it's",
        "so's",
    ]


def test_a_sweep_with_controls_a_failure_and_a_second_visit(cli):
    words = [w.replace("owl,cat", "owl,=fail()") for w in WORDS]
    result = cli("sweep", *words, "--controls", "--out", "out")
    assert result.exit_code == 1
    assert "no such word" in result.stderr
    assert not [
        child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())
    ]

    runs = rows("out/runs.csv")
    assert {(r["critics.c.word"], r["status"]) for r in runs if not r["control"]} == {
        ("owl", "finished"),
        ("'=fail()", "failed"),
    }
    good = {
        (r["control"], r["seed"]): sparring.load(Path("out", r["folder"]), plugins=["owls.py"])
        for r in runs
        if r["critics.c.word"] == "owl"
    }
    assert {control for control, _ in good} == {"", "constant", "shuffled", "best_of_n"}
    alone = sparring.run("r.yaml", ["seed=1"], plugins=["owls.py"])
    assert outcome(good["", "1"]) == outcome(alone)
    stages = {
        control: run.summary["stages"] for (control, seed), run in good.items() if seed == "1"
    }
    assert len({each["pretrain"]["seconds"] for each in stages.values()}) == 1  # trained once
    assert stages["best_of_n"]["evolve"]["critic_calls"] == stages[""]["evolve"]["critic_calls"]

    values = [good["", seed].summary["stages"]["evolve"]["metrics"]["bleu_2"] for seed in "01"]
    row = next(
        r
        for r in rows("out/results.csv")
        if (r["critics.c.word"], r["control"], r["stage"]) == ("owl", "", "evolve")
    )
    margin = 12.706 * np.std(values, ddof=1) / 2**0.5
    assert [
        float(row[f"bleu_2{end}"]) - np.mean(values) for end in ("_low", "", "_high")
    ] == pytest.approx([-margin, 0, margin], abs=1e-4)
    assert "a constant reward" in result.stdout

    again = cli(
        "sweep",
        *[w.replace("critics.c.word=owl,cat", "critics.c.word=owl") for w in WORDS],
        "--controls",
        "--out",
        "out",
    )
    assert (again.exit_code, again.stderr.split()[0]) == (0, "0")
    assert "best-of-N" in visit("out/report.html")["text"]


def test_a_stopped_sweep_and_one_on_a_cluster_that_loses_a_worker_agree(cli):
    with start("sparring", "sweep", *WORDS, "--out", "local", PAUSE="0.2") as driver:
        wait_for(lambda: list(Path().glob("local/runs/*/checkpoints/01-*")))
        family = psutil.Process(driver.pid).children(recursive=True)
        addresses = {
            c.laddr.ip for p in (psutil.Process(driver.pid), *family) for c in p.net_connections()
        }
        driver.send_signal(signal.SIGTERM)
        assert "Run the same command" in driver.communicate(timeout=60)[1]
    assert addresses == {"127.0.0.1"}
    assert all(
        each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(family, timeout=10)[1]
    )
    assert cli("sweep", *WORDS, "--out", "local").exit_code == 0

    with ExitStack() as stack:

        def serve(folder, *words):
            Path(folder).mkdir()
            loopback = [
                "--host",
                "127.0.0.1",
                "--dashboard-address",
                "127.0.0.1:0",
                "--no-dashboard",
            ]
            process = subprocess.Popen(
                [sys.executable, "-m", *words, *loopback],
                cwd=folder,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PAUSE": "0.05", "TMPDIR": str(Path(folder).resolve())},
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        serve(
            "scheduler",
            "distributed.cli.dask_scheduler",
            "--port",
            "0",
            "--scheduler-file",
            "at.json",
        )
        address = json.loads(
            wait_for(
                lambda: Path("scheduler/at.json").exists() and Path("scheduler/at.json").read_text()
            )
        )["address"]
        workers = [
            serve(name, "distributed.cli.dask_worker", address, "--nthreads", "1", "--no-nanny")
            for name in ("one", "two")
        ]
        with start("sparring", "sweep", *WORDS, "--out", "far", "--scheduler", address) as driver:
            wait_for(lambda: [files for _, _, files in os.walk("one") if "starts.jsonl" in files])
            workers[0].kill()
            told = driver.communicate(timeout=300)[1]
        assert driver.returncode == 0, told
    assert rows("far/results.csv") == rows("local/results.csv")
    assert len({row["folder"] for row in rows("far/runs.csv")}) == 4
    folder = Path("far", rows("far/runs.csv")[0]["folder"])
    assert (folder / "recipe.yaml").read_text() == Path(
        "local", *folder.parts[1:], "recipe.yaml"
    ).read_text()


def test_mistakes_are_told_before_any_run(cli):
    Path("taken").mkdir()
    Path("taken/thesis.txt").touch()
    for words, told in (
        (["generator.hiden=1,2", "--out", "out"], "Did you mean 'hidden'"),
        (["--out", "taken"], "is not a sweep"),
    ):
        result = cli("sweep", *WORDS, *words)
        assert (result.exit_code, told in result.stderr) == (2, True)
    assert not Path("out").exists()
