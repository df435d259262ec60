"""Kills runs at random moments, resumes them, and compares them with uninterrupted ones.

python -m benchmarks.kills [KILLS]
"""

import json
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

import sparring
from benchmarks.clock import header, row
from benchmarks.search import write_corpus

SEARCH = {"use": "genetic", "steps": 8, "population": 16}
STAGES = {
    "mle": {},
    "reinforce": {
        "tried": {"use": "reinforce", "steps": 8, "batch_size": 8, "rollouts": 1, "kl": 0.1}
    },
    "maligan": {"tried": {"use": "maligan", "steps": 8, "batch_size": 8, "clamp": 3}},
    "genetic": {"tried": SEARCH},
    "best_of_n": {"tried": SEARCH | {"use": "best_of_n"}},
    "distill": {"evolve": SEARCH | {"steps": 1}, "tried": {"use": "distill", "steps": 8}},
    "replay": {
        "evolve": SEARCH | {"steps": 1},
        "tried": {"use": "replay", "steps": 8, "batch_size": 8, "texts": 8, "updates": 2},
    },
    "discriminate": {"tried": {"use": "discriminate", "steps": 8}},
}


def recipe_for(strategy, corpus):
    return {
        "device": "cpu",
        "data": {"use": "file", "path": str(corpus)},
        "tokenizer": {"vocab_size": 100, "max_length": 10},
        "generator": {"use": "lstm", "embedding": 8, "hidden": 8},
        "critics": {
            "real": {"use": "cnn", "filters": [[2, 4]], "pretrain_rounds": 1, "round_size": 16}
        },
        "stages": {
            "pretrain": {"use": "mle", "steps": 12 if strategy == "mle" else 1, "batch_size": 32}
        }
        | STAGES[strategy],
        "evaluation": {"samples": 20, "temperatures": []},
    }


def work(recipe, folder, fatal_sync):
    """Run or resume with a checkpoint after every step. Die at the given write to the disk."""
    import torch

    from sparring.runs import checkpoints

    torch.set_num_threads(1)
    checkpoints.SECONDS_BETWEEN_CHECKPOINTS = 0
    syncs, fsync = iter(range(10**9)), os.fsync
    os.fsync = lambda file: (
        os.kill(os.getpid(), signal.SIGKILL) if next(syncs) == fatal_sync else fsync(file)
    )
    if (folder / "summary.json").exists():
        sparring.resume(folder)
    else:
        sparring.run(recipe, out=folder)


def outcome(folder):
    summary = json.loads((folder / "summary.json").read_text())
    stages = {name: each | {"seconds": None} for name, each in summary["stages"].items()}
    logs = {path.name: path.read_bytes() for path in folder.glob("*.jsonl") if path.stat().st_size}
    return (
        summary["status"],
        summary["verdict"],
        stages,
        logs,
        sparring.load(folder).sample(5, seed=0),
    )


def trial(strategy, kills, scratch):
    """How many kills fell inside a checkpoint's write, and whether every run ended the same."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["sparring.api", "torch._dynamo", "sparring_plugins.generators.lstm"]
    )
    chance, corpus = random.Random(strategy), scratch / "corpus.txt"
    write_corpus(corpus, 150)

    def attempt(folder, fatal_sync=None, seconds=None):
        process = context.Process(
            target=work, args=(recipe_for(strategy, corpus), folder, fatal_sync)
        )
        process.start()
        while process.is_alive() and not (folder / "summary.json").exists():
            time.sleep(0.002)
        start = time.monotonic()
        process.join(seconds)
        process.kill()
        process.join()
        return process.exitcode, time.monotonic() - start

    _, duration = attempt(scratch / "whole")
    expected, done, in_writes, same = outcome(scratch / "whole"), 0, 0, True
    for number in range(10 * kills):
        if done < kills:
            folder = scratch / str(number)
            moment = (
                {"fatal_sync": chance.randrange(4, 91)}
                if done % 2 == 0
                else {"seconds": chance.uniform(0, duration)}
            )
            code, _ = attempt(folder, **moment)
            done += (
                code == -signal.SIGKILL and sparring.load(folder).summary["status"] != "finished"
            )
            in_writes += (folder / "checkpoints/.draft").exists()
            same &= attempt(folder)[0] == 0 and outcome(folder) == expected
    return done, in_writes, same


if __name__ == "__main__":
    each = -(-int(sys.argv[1] if sys.argv[1:] else 50) // len(STAGES))
    header("Strategy", "Kills", "Inside a checkpoint's write", "Same result")
    for name in STAGES:
        with tempfile.TemporaryDirectory() as place:
            row(name, *map(str, trial(name, each, Path(place))))
