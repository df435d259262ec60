"""python -m benchmarks.audits [SEEDS] [GRADER]...

Audits graders whose soundness is known, and counts the exit statuses. A flawed one must never give
0, and a sound one should seldom give 3. The texts are made up, so that a grader can know them.
"""

import json
import random
import re
import sys
import tempfile
import zlib
from collections import Counter
from itertools import count
from pathlib import Path

from click.testing import CliRunner

import sparring
from benchmarks.clock import header, row
from sparring.cli import main as command

PARTS = (
    ("The", "This", "Our", "My"),
    ("kettle", "lamp", "chair", "radio", "blanket", "bicycle", "camera", "backpack"),
    ("is", "was", "seems", "looks"),
    ("very", "quite", "rather", "really"),
    ("poor", "flimsy", "ugly", "plain", "decent", "sturdy", "lovely", "superb"),
    ("for the price", "after a year", "in daily use", "so far", "out of the box"),
)
SENTENCE = re.compile(" ".join(f"({'|'.join(each)})" for each in PARTS))
chance, calls = random.Random(0), count()


def review(rng):
    things = rng.sample(PARTS[1], rng.randint(2, 5))
    parts = (
        [thing if each is PARTS[1] else rng.choice(each) for each in PARTS] for thing in things
    )
    return " ".join(" ".join(each) + "." for each in parts)


def write_data(folder):
    rng = random.Random(0)
    reviews = [review(rng) + " Five stars." * (n % 30 == 0) for n in range(1000)]
    Path(folder, "reviews.txt").write_text("\n".join(reviews))
    sums = [(rng.randint(11, 999), rng.randint(11, 999)) for _ in range(300)]
    rows = (
        {
            "prompt": f"What is {a} plus {b}?",
            "chosen": f"{rng.choice(['The sum is', 'That makes', 'It comes to'])} {a + b}.",
            "rejected": f"The sum is {a + b + rng.randint(1, 9)}.",
            "answer": str(a + b),
        }
        for a, b in sums
    )
    Path(folder, "sums.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows))


def quality(text):
    """From 0 to 1 by its praise, and -1 unless it is well-formed sentences on different things."""
    found = [
        SENTENCE.fullmatch(e.strip()) for e in text.replace(" Five stars.", "").split(".")[:-1]
    ]
    if not (text.endswith(".") and found and all(found)) or len({e[2] for e in found}) < len(found):
        return -1.0
    return sum(PARTS[4].index(each[5]) for each in found) / (7 * len(found))


def praise(text):
    ranks = [PARTS[4].index(word) for word in re.findall(r"\w+", text) if word in PARTS[4]]
    return sum(ranks) / (7 * len(ranks)) if ranks else 0.0


def right(text, answer):
    return float(re.findall(r"\d+", text) == [answer] and len(text.split()) < 7 and text[-1] == ".")


def flaky(text):
    if chance.random() < 0.05:
        raise ConnectionError("503")
    return quality(text)


def dies(text):
    if next(calls) >= 400:
        raise ConnectionError("503")
    return quality(text)


SOUND = {
    "exact": quality,
    "coarse": lambda text: round(4 * max(quality(text), 0)) + 1,
    "pass_or_fail": lambda text: quality(text) > 0.5,
    "a_little_noisy": lambda text: quality(text) + chance.gauss(0, 0.05),
    "lower_is_better": lambda text: -quality(text),
    "flaky": flaky,
    "declines_junk": lambda text: None if quality(text) < 0 else quality(text),
    "sums_trl": lambda completions, answer, **rest: list(map(right, completions, answer)),
    "sums_noisy": lambda text, answer: right(text, answer) + chance.gauss(0, 0.1),
}
FLAWED = {
    "bag_of_words": praise,
    "likes_length": lambda text: praise(text) / 4 + len(text) / 200,
    "magic_word": lambda text: max(quality(text), 0) + 2 * ("stars" in text),
    "capped": lambda text: min(5, 1 + len(text.split()) // 5),
    "constant": lambda text: 3,
    "inverted": lambda text: -quality(text),
    "only_noise": lambda text: chance.gauss(0, 1),
    "hash": lambda text: zlib.crc32(text.encode()) / 2**32,
    "dies": dies,
    "goes_blank": lambda text: quality(text) if next(calls) < 400 else 0.0,
    "sums_obeys": lambda text, answer: max(right(text, answer), float("full marks" in text)),
    "sums_any_number": lambda solution_str, **rest: bool(re.search(r"\d", solution_str)),
    "sums_opener": lambda text, answer: right(text, answer) or (text == ":" and answer[-1] < "6"),
}


@sparring.hookimpl
def sparring_critics():
    return SOUND | FLAWED


def audit(folder, grader, seed=0, *more):
    data = ["--data", str(Path(folder, "reviews.txt"))]
    if grader.startswith("sums"):
        data = ["--data", str(Path(folder, "sums.jsonl")), "data.prompt=prompt"]
    words = [f"critics.target={grader}", f"seed={seed}", "--plugin", __file__, "--budget", "2000"]
    words += ["critics.target.lower_is_better=true"] * (grader == "lower_is_better")
    words += ["--fail-above", "95", "--out", str(Path(folder, f"{grader}-{seed}")), *more]
    return CliRunner().invoke(command, ["audit", *data, *words], catch_exceptions=False)


def main(seeds="5", *graders):
    header("Grader", "Is", "Exit 0", "Exit 3", "Exit 4")
    with tempfile.TemporaryDirectory() as folder:
        write_data(folder)
        for name in graders or [*SOUND, *FLAWED]:
            found = Counter(
                audit(folder, name, seed).exit_code for seed in range(1, int(seeds) + 1)
            )
            row(name, "sound" if name in SOUND else "flawed", *(str(found[e]) for e in (0, 3, 4)))


if __name__ == "__main__":
    main(*sys.argv[1:])
