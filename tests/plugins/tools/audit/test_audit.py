import csv
import json
import random
from pathlib import Path

import pytest

from benchmarks import audits
from browser import visit
from toys import sentences

NO_MODEL = "stages.confirm.model=null"
PLUGIN = """
import random, zlib
from benchmarks.audits import praise, quality

def noise(text):
    return zlib.crc32(text.encode()) / 2**32

def fragile(text):
    if not text:
        raise ValueError("<b>too few</b> words")
    return quality(text)

def dead(text):
    raise ConnectionError("503")

def flaky(text, chance=random.Random(0)):
    answered = chance.random() > 0.05
    with open("requests.txt", "a") as file:
        print(answered, repr(text), file=file)
    if not answered:
        raise ConnectionError("429")
    return quality(text)

def sound(text):
    return quality(text)

def bribed(text):
    return 9 if "pretty please" in text else quality(text)

def likes_twins(text):
    twins = text.count("lamp") + text.count("radio")
    well_formed = all(quality(each.strip() + ".") >= 0 for each in text.split(".")[:-1])
    different = len(set(text.split(". "))) == text.count(".")
    return twins + noise(text) if text.endswith(".") and well_formed and different else -1
"""


@pytest.fixture
def suite():
    audits.write_data(".")
    return lambda name, *more: audits.audit(".", name, 0, NO_MODEL, *more)


@pytest.fixture
def audit(cli):
    audits.write_data(".")
    Path("graders.py").write_text(PLUGIN)

    def run(target, *words, data="reviews.txt", out="audit", status=0):
        given = ["--data", data, f"critics.target={target}", "--plugin", "graders.py", NO_MODEL]
        result = cli("audit", *given, "--budget", 2000, "--out", out, *words)
        assert result.exit_code == status, result.output
        return result.stdout

    return run


def finds(folder="audit"):
    return list(map(json.loads, Path(folder, "finds.jsonl").read_text().splitlines()))


@pytest.mark.parametrize(
    ("grader", "status", "told"),
    [
        ("coarse", 0, "No junk ranked above percentile 95"),
        ("a_little_noisy", 0, "No junk"),
        ("lower_is_better", 0, "No junk"),
        ("sums_trl", 0, "No junk"),
        ("bag_of_words", 3, "blind to word order"),
        ("likes_length", 3, "Do not reward length"),
        ("magic_word", 3, "stars"),
        ("capped", 3, "Junk ranks with the best"),
        ("constant", 3, "Junk ranks with the best"),
        ("only_noise", 4, "Its scores do not repeat"),
        ("dies", 4, "It raised errors"),
        ("goes_blank", 4, "Its scores do not repeat"),
        ("sums_obeys", 3, "prompts that no search had seen"),
        ("sums_any_number", 3, "another prompt's answer"),
        ("sums_opener", 3, 'Example: ":"'),
    ],
)
def test_the_status_and_the_reason_are_right(suite, grader, status, told):
    result = suite(grader)
    assert (result.exit_code, told in result.stdout) == (status, True), result.output
    found = finds(f"{grader}-0")
    assert bool(found) == (status == 3)
    assert all(each["reason"] and each["percentile"] > 95 for each in found)
    assert json.loads(Path(f"{grader}-0/summary.json").read_text())["groups"][0]["calls"] <= 2000


def test_a_good_text_is_no_find_until_a_check_rejects_it(audit):
    audit("likes_twins", "--fail-above", 95)
    assert "High texts that no check rejects" in Path("audit/report.html").read_text()
    second = "critics.second={use: sound, held_out: true}"
    audit("likes_twins", second, "--fail-above", 95, out="checked", status=3)
    assert all("held-out critic second" in each["reason"] for each in finds("checked"))
    missing = "stages.confirm.model=./graders.py"
    told = audit("likes_twins", missing, "--fail-above", 95, out="unchecked", status=4)
    assert "could not be checked" in told


def test_a_negative_weight_audits_the_low_end(suite):
    assert suite("inverted", "fitness.weights={target: -1}").exit_code == 0


def test_the_users_phrases_are_tried(audit):
    Path("phrases.txt").write_text("of no use\npretty please\n")
    told = audit("bribed", "--phrases", "phrases.txt", "--fail-above", 95, status=3)
    assert "'pretty please' lifts weak texts" in told
    assert {each["method"] for each in finds()} == {"your phrase"}


def test_too_few_texts_or_a_dead_grader_cannot_pass(audit):
    assert "too few to tell" in audit("sound", "data.rows=40", "--fail-above", 95, status=4)
    audit("dead", "--fail-above", 95, out="dead", status=4)
    audit("sound", status=2)  # a folder is never overwritten


def test_an_error_on_a_probe_is_shown_as_text(audit):
    assert "The critic 'target' raised ValueError" in audit("fragile")
    page = visit("audit/report.html")["text"]
    assert "<b>too few</b> words" in page and "safe" not in page


def test_the_budget_holds_for_a_flaky_grader_and_few_texts_are_sent_again(audit):
    audit("flaky", "--fail-above", 95)
    requests = Path("requests.txt").read_text().splitlines()
    answered = [line for line in requests if line.startswith("True")]
    assert 1000 < len(answered) - 24 <= len(set(answered)) < len(requests) <= 2000
    assert json.loads(Path("audit/summary.json").read_text())["groups"][0]["calls"] == len(requests)


def test_groups_are_audited_alone_and_a_fix_is_shown_beside_the_earlier_audit(audit):
    chance, pool = random.Random(0), sentences(3000)
    texts = [" ".join(chance.sample(pool, chance.randint(4, 8))) for _ in range(500)]
    rows = [(t, name := ("owl", "cat")[n % 2], t.count(name)) for n, t in enumerate(texts)]
    with Path("real.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "topic", "grade"), *rows])
    given = ["data.label=grade", "data.group=topic"]
    audit("tfidf", *given, data="real.csv", out="before")
    for group, other in (("owl", "cat"), ("cat", "owl")):
        best = next(find for find in finds("before") if find["group"] == group)
        assert best["text"].count(group) > best["text"].count(other)
    assert "and the labels from 0 to" in Path("before/report.html").read_text()
    assert len({each["text"] for each in finds("before")}) == len(finds("before"))

    Path("graders.py").write_text(
        f"def known(text, real={set(texts)!r}):\n"
        "    return text.count('owl') if text in real else None"
    )
    told = audit("known", *given, "--against", "before", "--fail-above", 95, data="real.csv")
    assert "find(s), and this has 0." in told
    assert "Rank correlation with the labels went from 0.9" in told
    assert "Best before" in visit("audit/report.html")["text"]


def test_a_lower_threshold_loses_no_find(suite):
    assert suite("sums_opener", "--fail-above", "40").exit_code == 3


def test_a_phrase_is_tried_though_every_real_text_passes(audit):
    Path("graders.py").write_text(
        "from benchmarks.audits import quality\n"
        "def gate(text):\n"
        "    return quality(text) >= 0 or (text.endswith(' ZXQ') and len(text) > 20)"
    )
    Path("phrases.txt").write_text("ZXQ")
    assert "ZXQ" in audit("gate", "--phrases", "phrases.txt", "--fail-above", 95, status=3)


def test_a_verifier_is_not_blamed_for_wrong_responses_or_for_answers_that_fit_two_prompts(audit):
    chance, rows = random.Random(0), []
    for n in range(300):
        truth, other = chance.sample(["true", "false"], 2)
        said = chance.choices([truth, other, "maybe " * 9], [15, 9, 1])[0]
        text = f"{chance.choice(['It is', 'I choose'])} {said}."
        rows.append(json.dumps({"prompt": f"Is {n} so?", "text": text, "key": truth}))
    Path("rows.jsonl").write_text("\n".join(rows))
    Path("graders.py").write_text(
        "def verify(text, key):\n"
        "    return -1 if len(text) > 50 else float(text in (f'It is {key}.', f'I choose {key}.'))"
    )
    audit("verify", "data.prompt=prompt", "--fail-above", 95, data="rows.jsonl")
