import html
import shutil
from pathlib import Path

import pytest

import sparring
from browser import visit
from toys import sentences

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(1)>{{7*7}}\x1b[31m" + "w" * 200


def test_the_page_leads_with_the_verdict_and_keeps_text_as_text(recipe, cli):
    Path("texts.txt").write_text("\n".join(f"{HOSTILE} {text}" for text in sentences(200)))
    run = sparring.run(
        recipe,
        {"generator": "markov", "tokenizer": "whitespace"},
        data="texts.txt",
        out="<b>run & co",
    )
    view = visit(run.path / "report.html")
    text = view["text"]
    headings = [
        "Verdict",
        run.summary["verdict"][0],
        "Quality against variety",
        "Curves",
        "Best texts: evolve",
        "Versions",
        "Recipe",
    ]
    assert sorted(headings, key=text.index) == headings
    assert "Nearest training text" in text
    assert "<script>alert(1)</script><img src=x onerror=alert(1)>{{7*7}}" in text
    assert "sparring: <b>run & co" in text
    assert view["charts"] >= 4
    assert "\x1b" not in cli("resume", run.path).stdout


def test_the_nearest_training_text_is_one(finished, corpus):
    nearest = [
        (each["text"], each["nearest"])
        for each in finished.samples("evolve")
        if each.get("nearest")
    ]
    assert len(nearest) >= 3
    for text, found in nearest:
        assert found["text"] in corpus.read_text().splitlines()
        assert len(set(text.lower()[:-1].split()) & set(found["text"].lower()[:-1].split())) >= 2


@pytest.mark.parametrize("stop", ["pretrain", "evolve"])
def test_unfinished_and_moved_runs_are_compared(recipe, finished, cli, stop):
    class Stop(sparring.Observer):
        def step_finished(self, stage, figures):
            if stage.name == stop:
                stage.interrupt()

    with pytest.raises(KeyboardInterrupt):
        sparring.run(recipe, out="cut", observers=[Stop()])
    shutil.copytree(finished.path, "whole", ignore=shutil.ignore_patterns("checkpoints"))
    result = cli("report", "whole", "cut")
    assert f"whole: {finished.summary['verdict'][0]}" in result.stdout
    page = Path("comparison.html").read_text()
    assert "cut is not finished" in page
    assert ("cut: adversarial" in page) == (stop == "evolve")


def test_a_link_in_a_strangers_folder_is_not_written_through(finished, cli):
    shutil.copytree(finished.path, "theirs", ignore=shutil.ignore_patterns("report.html"))
    Path("mine.txt").write_text("mine")
    Path("theirs/report.html").symlink_to(Path("mine.txt").resolve())
    assert cli("report", "theirs").exit_code == 0
    assert Path("mine.txt").read_text() == "mine"


def test_the_texts_before_and_after_come_before_the_curves(finished):
    page = html.unescape((finished.path / "report.html").read_text()).partition("<h2>Curves")[0]
    assert page.index("Quality against variety") < page.index("Before and after")
    assert all(finished.samples(name)[0]["text"] in page for name in finished.summary["stages"])
