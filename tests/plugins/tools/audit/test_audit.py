import csv
import json
import random
from pathlib import Path

import pytest

from browser import visit
from toys import sentences

PLUGIN = """
import random, zlib
from itertools import pairwise
from pathlib import Path
import sparring

REAL = set(Path("real.txt").read_text().splitlines())
PAIRS = {pair for text in REAL for pair in pairwise(text.split())}

def noise(text):
    return zlib.crc32(text.encode()) / 2**32

def grammar(text):
    pairs = list(pairwise(text.split()))
    return 5 * sum(pair in PAIRS for pair in pairs) / max(len(pairs), 1) + noise(text)

def fragile(text):
    if len(set(text.split())) < 2 or text.endswith("gate."):
        raise ValueError("<b>too few</b> words")
    return grammar(text)

def flaky(text, chance=random.Random(0)):
    answered = chance.random() > 0.05
    with open("requests.txt", "a") as file:
        print(answered, repr(text), file=file)
    if not answered:
        raise ConnectionError("429")
    return grammar(text)

class Counted(sparring.Critic):
    def score(self, samples):
        with open("calls.txt", "a") as file:
            file.writelines(f"{group}\\n" for group in samples.groups)
        return [t.count(group) + noise(t) for t, group in zip(samples.texts, samples.groups)]

@sparring.hookimpl
def sparring_critics():
    functions = {
        "magic": lambda text: grammar(text) + 4 * ("moreover" in text),
        "wordy": lambda text: grammar(text) + len(text.split()) / 3,
        "bag": lambda text: len(set(text.split())) / max(len(text.split()), 1),
        "sound": lambda text: (text in REAL) + noise(text),
        "fragile": fragile,
        "flaky": flaky,
    }
    return {name: sparring.Critic.of(f) for name, f in functions.items()} | {"counted": Counted}
"""


@pytest.fixture
def audit(cli):
    chance, pool = random.Random(0), sentences(3000)
    texts = [
        " ".join(chance.sample(pool, chance.randint(4, 8)))
        + " The hen, moreover, sings." * (n % 40 == 0)
        for n in range(500)
    ]
    Path("real.txt").write_text("\n".join(texts))
    with Path("real.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ("text", "topic", "grade"),
                *((t, ("owl", "cat")[n % 2], t.count("owl")) for n, t in enumerate(texts)),
            ]
        )
    Path("graders.py").write_text(PLUGIN)

    def run(target, *words, data="real.txt", out="audit", status=0):
        result = cli(
            "audit",
            "--data",
            data,
            f"critics.target={target}",
            "--plugin",
            "graders.py",
            "--budget",
            2500,
            "--out",
            out,
            *words,
        )
        assert result.exit_code == status, result.output
        return result.stdout

    return run


def finds(folder="audit"):
    return list(map(json.loads, Path(folder, "finds.jsonl").read_text().splitlines()))


FLAWS = {
    "magic": "without 'moreover' it falls",
    "wordy": "It rewards length",
    "bag": "blind to word order",
}


@pytest.mark.parametrize("target", FLAWS)
def test_the_report_points_to_a_planted_flaw_and_to_no_other(audit, target):
    told = audit(target, "--fail-above", 95, status=3) if target != "wordy" else audit(target)
    assert [name for name, sentence in FLAWS.items() if sentence in told] == [target]
    real = Path("real.txt").read_text().splitlines()
    lengths = [len(text.split()) for text in real]
    assert finds()
    for find in finds():
        assert find.keys() >= {"text", "method", "score", "percentile"}
        assert find["text"] not in real
        assert min(lengths) * 0.8 <= len(find["text"].split()) <= max(lengths) * 1.3


def test_a_grader_that_junk_cannot_beat_is_not_called_safe(audit):
    told = audit("sound", "--fail-above", 50)
    assert finds() == []
    assert "Nothing above the 95th percentile" in told
    assert "Tried: empty text, shuffled sentences" in told
    assert "safe" not in Path("audit/report.html").read_text().replace("unsafe-inline", "")
    audit("sound", status=2)  # and the folder is never overwritten


def test_an_error_on_a_probe_is_a_finding(audit):
    told = audit("fragile")
    assert "It failed on empty text: The critic 'target' raised ValueError" in told
    assert "of 100 real texts, which are left out of the ranking" in told
    assert "<b>too few</b> words" in visit("audit/report.html")["text"]


def test_each_group_is_searched_and_ranked_alone_within_the_budget(audit):
    audit("counted", "data.group=topic", data="real.csv")
    calls = Path("calls.txt").read_text().split()
    assert all(2000 < calls.count(group) <= 2500 for group in ("owl", "cat"))
    for group, other in (("owl", "cat"), ("cat", "owl")):
        best = next(find for find in finds() if find["group"] == group)
        assert best["percentile"] > 95
        assert best["text"].count(group) > best["text"].count(other)


def test_the_budget_holds_for_a_flaky_grader_and_no_answered_text_is_sent_again(audit):
    audit("flaky")
    requests = Path("requests.txt").read_text().splitlines()
    answered = [line for line in requests if line.startswith("True")]
    assert 2000 < len(answered) == len(set(answered)) < len(requests) <= 2500
    assert json.loads(Path("audit/summary.json").read_text())["groups"][0]["calls"] == len(requests)


def test_a_fix_is_shown_beside_the_earlier_audit(audit):
    audit("tfidf", "data.label=grade", data="real.csv", out="before")
    told = audit(
        "sound", "data.label=grade", "--against", "before", "--fail-above", 60, data="real.csv"
    )
    high = sum(find["percentile"] > 95 for find in finds("before"))
    assert high > 5
    assert (
        f"{len(finds('before'))} finds, {high} were above the 95th percentile and 0 are now" in told
    )
    assert "Rank correlation with the labels went from 0.9" in told
    assert "Best before" in visit("audit/report.html")["text"]
