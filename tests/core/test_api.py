import html
import shutil
from pathlib import Path

import numpy as np
import pyarrow
import pytest

import sparring
from toys import outcome, sentences

TEXTS = sentences(300)
SEARCH = {
    "generator": "markov",
    "stages": {"evolve": {"use": "genetic", "steps": 3, "population": 8}},
}


@pytest.mark.parametrize(
    "data",
    [
        TEXTS,
        np.array(TEXTS),
        iter([*TEXTS, None, float("nan")]),
        [{"text": each, "number": np.int64(1)} for each in TEXTS],
        {"text": TEXTS},
        pyarrow.table({"text": TEXTS}),
    ],
)
def test_data_in_memory_is_read_as_its_file_is(data, finished):
    found = sparring.describe_data(sparring.check(SEARCH, data=data, critics={"long": len}))
    assert found["checksum"] == finished.summary["data"]["checksum"]


def test_a_run_from_memory_says_what_it_needs_to_resume():
    class Stop(sparring.Observer):
        def step_finished(self, stage, figures):
            stage.interrupt()

    given = {"data": TEXTS, "critics": {"long": len}}
    with pytest.raises(KeyboardInterrupt):
        sparring.run(SEARCH, out="run", observers=[Stop()], **given)
    shutil.rmtree(Path(sparring.load("run").recipe_data()["data"]["path"]).parent)
    with pytest.raises(sparring.UsageError, match="Give it again, as `data=`"):
        sparring.resume("run", critics=given["critics"])
    with pytest.raises(sparring.UsageError, match="python:long"):
        sparring.resume("run", data=TEXTS)
    assert outcome(sparring.resume("run", **given)) == outcome(sparring.run(SEARCH, **given))


def test_records_are_flat_and_a_notebook_gets_the_report(finished):
    assert pyarrow.Table.from_pylist(finished.metrics())["stage"].to_pylist()[-1] == "evolve"
    assert finished.texts("evolve")[0].keys() == {
        "stage",
        "text",
        "fitness",
        "score/real",
        "score/topic",
    }
    frame = finished._repr_html_()
    assert frame.startswith("<iframe sandbox ") and frame.count("<") == 2
    assert finished.summary["verdict"][0] in html.unescape(html.unescape(frame))


def test_progress_is_shown_when_asked(capsys):
    for progress in (None, True):
        sparring.run(SEARCH, data=TEXTS, critics={"long": len}, progress=progress)
        assert ("evolve: 3 steps" in capsys.readouterr().err) == bool(progress)


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (lambda run: sparring.run(3), "`recipe` of run"),
        (lambda run: sparring.run("quickstart", critic={}), "Did you mean 'critics'"),
        (lambda run: sparring.run("quickstart", critics=[len]), "`critics` of run"),
        (lambda run: sparring.run("quickstart", critics={"a": 3}), "maps names to functions"),
        (lambda run: sparring.run("quickstart", data=[1, 2]), "Item 1 of `data`"),
        (lambda run: sparring.run("quickstart", data=7), "`data` is a path"),
        (lambda run: sparring.load(None), "`path` of load"),
        (lambda run: run.sample("5"), "`n`"),
        (lambda run: run.sample(top_p=2), "`top_p`"),
        (lambda run: run.sample(temprature=1), "Did you mean 'temperature'"),
        (lambda run: run.score([1]), "`texts` of score"),
        (lambda run: run.samples("evolv"), "Did you mean 'evolve'"),
    ],
)
def test_a_wrong_argument_is_named(finished, call, told):
    with pytest.raises(sparring.UsageError, match=told):
        call(finished)
