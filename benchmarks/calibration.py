"""How often the verdict claims a gain where the critics know nothing.

python -m benchmarks.calibration FILE [RUNS]
"""

import hashlib
import itertools
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import sparring
from benchmarks.clock import header, row

SEARCH = {"use": "genetic", "steps": 4, "population": 40}
LEARN = {"use": "reinforce", "steps": 20, "batch_size": 32, "rollouts": 0}
SHAPES = {
    "single search": {"evolve": SEARCH},
    "single gradient": {"learn": LEARN},
    "chained": {
        "learn": LEARN,
        "broad": SEARCH | {"use": "best_of_n", "steps": 12},
        "evolve": SEARCH,
    },
    "looped searches": {"loop": {"repeat": 3, "stages": {"evolve": SEARCH}}},
    "looped with distill": {
        "loop": {
            "repeat": 2,
            "stages": {"evolve": SEARCH, "distill": {"use": "distill", "steps": 10}},
        }
    },
}
CRITICS = ("hash", "noise", "shuffled", "constant")


class Ignorant:
    def __init__(self, seed):
        self.seed, self.chance = seed, random.Random(seed)

    @sparring.hookimpl
    def sparring_critics(self):
        def hashed(text):
            return (
                int.from_bytes(hashlib.sha256(f"{self.seed}{text}".encode()).digest()[:4]) / 2**32
            )

        functions = {"hash": hashed, "noise": lambda text: self.chance.gauss(0, 1)}
        # The controls hide a real critic, whose score must then not be said to rise.
        functions |= dict.fromkeys(
            ("shuffled", "constant"), lambda text: text.count("e") / (len(text) + 1)
        )
        return {name: sparring.Critic.of(each) for name, each in functions.items()}


def claims(corpus, shape, critic, seed, samples=300):
    """The findings of one run that claim a gain."""
    stages = dict(SHAPES[shape])
    if critic == "constant" and "learn" in stages:
        stages["learn"] = LEARN | {"baseline": False}
    recipe = {
        "seed": seed,
        "device": "cpu",
        "data": {"use": "file", "path": str(corpus), "rows": 1500},
        "generator": "markov",
        "critics": {"critic": critic},
        "fitness": critic if critic in ("shuffled", "constant") else "sum",
        "stages": {"pretrain": "mle", **stages},
        "metrics": ["bleu", "self_bleu"],
        "evaluation": {"samples": samples},
        "observers": [{"use": "alarms", "enabled": False}, {"use": "report", "nearest": False}],
    }
    with tempfile.TemporaryDirectory() as folder:
        run = sparring.run(recipe, out=Path(folder, "run"), plugins=[Ignorant(seed)])
        return [each for each in run.summary["findings"] if each["outcome"] == "better"]


def study(corpus, runs, first_seed=0, **options):
    """For each run: its shape, its critic and its claims. Every run has a seed of its own."""
    cases = itertools.cycle(itertools.product(SHAPES, CRITICS))
    for seed, (shape, critic) in zip(range(first_seed, first_seed + runs), cases, strict=False):
        yield shape, critic, claims(corpus, shape, critic, seed, **options)


if __name__ == "__main__":
    results = list(study(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 200))
    wrong = Counter((shape, critic) for shape, critic, found in results if found)
    header("Runs that claim a gain", *CRITICS)
    for shape in SHAPES:
        row(shape, *(str(wrong[shape, critic]) for critic in CRITICS))
    print(f"\n{wrong.total()} of {len(results)} runs.")
