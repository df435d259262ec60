"""Genetic search through the whole engine, under a critic that costs nothing."""

import random
import tempfile
import time
import zlib
from itertools import accumulate
from pathlib import Path

import sparring
from benchmarks.clock import header, row

SENTENCES = 20
GENERATIONS = 20


class Free(sparring.Critic):
    def score(self, samples):
        return [zlib.crc32(text[::50].encode()) / 2**32 for text in samples.texts]


class Plugin:
    @sparring.hookimpl
    def sparring_critics(self):
        return {"free": Free}


def write_corpus(path, count):
    """Sentences of 10 to 26 made-up words, whose frequencies follow Zipf's law."""
    rng = random.Random(0)
    words = ["".join(rng.choices("aeioubdgklmnprst", k=rng.randint(3, 7))) for _ in range(5000)]
    weights = list(accumulate(1 / rank for rank in range(1, 5001)))
    lines = (rng.choices(words, cum_weights=weights, k=rng.randint(10, 26)) for _ in range(count))
    path.write_text("".join(" ".join(line).capitalize() + ".\n" for line in lines))


def evolve(population):
    """The seconds that the engine reports for the search, and the essays that it scored."""
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder, "corpus.txt"), 10_000)
        search = {
            "use": "genetic",
            "population": population,
            "steps": GENERATIONS,
            "control": False,
        }
        recipe = {
            "generator": {"use": "markov", "sentences": SENTENCES},
            "critics": {"free": "free"},
            "stages": {"evolve": search},
            "metrics": [],
        }
        run = sparring.run(
            recipe, data=Path(folder, "corpus.txt"), out=Path(folder, "run"), plugins=[Plugin()]
        )
        stage = run.summary["stages"]["evolve"]
        return stage["seconds"], stage["critic_calls"]


def train(texts):
    """The seconds of a whole run: reading, an epoch of MLE, two critics and the metrics."""
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder, "corpus.txt"), texts)
        changes = {"stages": {"pretrain": {"epochs": 1}, "adversarial": None, "evolve": None}}
        changes |= {"tokenizer.vocab_size": 2000, "generator": {"embedding": 32, "hidden": 32}}
        start = time.perf_counter()
        sparring.run(
            "quickstart", changes, data=Path(folder, "corpus.txt"), out=Path(folder, "run")
        )
        return time.perf_counter() - start


def report():
    header("Genetic search", "Children bred a second", "New essays scored a second")
    taken, scored = evolve(200)
    name = f"200 essays of {SENTENCES} sentences, {GENERATIONS} generations"
    row(name, f"{200 * GENERATIONS / taken:,.0f}", f"{scored / taken:,.0f}")
