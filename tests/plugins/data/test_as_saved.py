"""Files as people really save them."""

import bz2
import io
import json
import lzma
import os
import textwrap
import threading
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from click.testing import CliRunner

import sparring
from sparring.cli import main
from sparring_plugins.data.file import File
from toys import sentences

TEXTS = ["The crane lifts, slowly.", "A tug hoots."]
CSV = 'text,y\n"The crane lifts, slowly.",1\nA tug hoots.,2\n'


def source(name, content, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return File(File.Options(path=name, **options))


def texts(*details, **options):
    return [each.text for each in source(*details, **options).read()]


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


CHATS = [
    {"messages": [{"role": "user", "content": "Well?"}, {"role": "assistant", "content": t}]}
    for t in TEXTS
]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", CSV.replace("y", '"Grade\n(1-5)"', 1), {"label": "grade (1-5)"}),
        ("a.csv", CSV + "text,y\n", {}),
        ("a.csv", CSV.replace(" ", "\xa0").replace("hoots.", "hoots.\0"), {"encoding": "utf-8"}),
        ("a.csv", CSV + "Total,3\nAverage,1.5\n", {"label": "y"}),
        ("a.csv", CSV + "#REF!,3\n", {}),
        ("a.csv", CSV, {"text": "1"}),
        ("a.csv", CSV.replace("text,y", "0,1"), {"text": "0"}),
        ("a.tsv", f"2\t{TEXTS[0]}\n1\t{TEXTS[1]}\n", {"text": "2", "label": "1"}),
        ("a.txt", f"n\ttext\n1\t{TEXTS[0]}\n2\t{TEXTS[1]}\n", {}),
        ("a.txt", CSV, {}),
        ("a.tsv", f"Question\tAnswer\nWho?\t{TEXTS[0]}\nWhat?\t{TEXTS[1]}\n", {"text": "2"}),
        ("a.txt", "".join(f"\x1b[1;32m{t}\x1b[0m\n" for t in TEXTS), {}),
        ("a.jsonl", "\n".join(json.dumps({"a": {"b": [t]}}) for t in TEXTS), {"text": "a.b.1"}),
        ("a.jsonl", "\n".join(map(json.dumps, CHATS)), {}),
        ("a.json", json.dumps({"n": 2, "rows": [{"text": t} for t in TEXTS]}, indent=1), {}),
        ("a.json", json.dumps({"text": dict(enumerate(TEXTS)), "y": {0: 1, 1: 2}}), {"label": "y"}),
        ("a.csv.bz2", bz2.compress(CSV.encode()), {}),
        ("a.csv.xz", lzma.compress(CSV.encode()), {}),
        ("a.csv.zst", pyarrow.compress(CSV.encode(), "zstd", asbytes=True), {}),
        ("a.zip", zipped(**{"d/a.txt": "\n".join(TEXTS), "README": "x", "__MACOSX/._a": "x"}), {}),
        ("a.zip", zipped(**{"1.txt": TEXTS[0], "2.txt": TEXTS[1]}), {}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_each_gives_the_same_texts(name, content, options):
    assert texts(name, content, **options) == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("a.tsv", f"x\t{TEXTS[0]}\ny\t{TEXTS[1]}\n", "data.text=2"),
        ("a.txt", f"x\t{TEXTS[0]}\ny\t{TEXTS[1]}\n", "data.text=2.*data.format=lines"),
        ("a.txt", "review,stars\nfine,4\npoor,1\n", "no column 'text'"),
        ("a.jsonl", '{"review": {"text": "a"}}', "Did you mean 'review.text'"),
        ("a.txt", "Où est l’été?\n".encode() * 50 + b"caf\xe9\n", "line 51: this is not utf-8"),
        ("a.csv.xz", lzma.compress(CSV.encode())[:-9], "truncated or damaged"),
    ],
    ids=range(6),
)
def test_what_cannot_be_known_is_named(name, content, told):
    with pytest.raises(sparring.UsageError, match=told):
        texts(name, content)


PARAGRAPHS = [" ".join(sentences(7, seed)) for seed in range(24)]
BOOK = "\n\n".join(textwrap.fill(each, 60) for each in PARAGRAPHS)


def test_wrapped_lines_become_paragraphs_and_lists_stay_lines():
    assert texts("a.txt", BOOK) == PARAGRAPHS
    indented = "\n".join(textwrap.fill(each, 60, initial_indent="   ") for each in PARAGRAPHS)
    assert texts("a.txt", indented) == PARAGRAPHS
    addresses = [f"someone.with.a.long.name{n:03}@example.org" for n in range(60)]
    assert (
        texts("c.txt", "\n".join(e + "\n" * (n % 9 == 0) for n, e in enumerate(addresses)))
        == addresses
    )
    lines = [each.rstrip(".") for each in sentences(60)]
    assert texts("b.txt", "\n".join(e + "\n" * (n % 6 == 0) for n, e in enumerate(lines))) == lines


def test_a_delimiter_in_a_few_lines_cuts_no_text():
    lines = ["Call, text, or email us", *sentences(9), "Fine; I guess"]
    assert texts("a.txt", "\n".join(lines)) == lines
    assert texts("a.tsv", "\n".join(lines), text="1") == lines
    assert texts("a.csv", "\n".join(lines[1:]), text="1") == lines[1:]
    with pytest.raises(sparring.UsageError, match=r"line 1: 3 cells"):
        texts("a.csv", "\n".join(lines), text="1")


def test_one_long_document_is_divided():
    corpus = source("a.txt", BOOK, format="document").load()
    assert sorted(e.text for split in ("train", "valid", "test") for e in corpus[split]) == sorted(
        PARAGRAPHS
    )
    assert len(source("b.txt", " ".join(PARAGRAPHS)).load().train) > 100


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("Positive;negative;NEUTRAL", [1, 0, 0.5]),
        ("TRUE;FALSE", [1, 0]),
        ("85%;5 %;0.5", [0.85, 0.05, 0.5]),
        ("3/5;1 out of 2", [0.6, 0.5]),
        ("4;1 star;4.5 stars", [4, 1, 4.5]),
        ("1.125;2;1.5", [1.125, 2, 1.5]),
        ("1 250,5;1,234,567;1,250.5;1.250,5", [1250.5, 1234567, 1250.5, 1250.5]),
        ("1,125;2,5", [1.125, 2.5]),
        ("1.234;999;2.500", r"line 2: the label 1\.234 could be 1234 or"),
        ("3/5;4", "3/5 is a share"),
        ("keep;bin;keep", "'keep' is not a number.*data.labels"),
    ],
)
def test_labels_as_people_type_them(cells, labels):
    file = source("a.tsv", "text\ty\n" + "".join(f"t\t{e}\n" for e in cells.split(";")), label="y")
    if isinstance(labels, str):
        with pytest.raises(sparring.UsageError, match=labels):
            file.read()
    else:
        assert [each.label for each in file.read()] == labels


def test_a_row_of_totals_in_any_language_and_a_wild_label_are_named():
    rows = "text,y\n" + "".join(f"t{n},{n % 5 + 1}\n" for n in range(30))
    file = source("a.csv", rows + "Yhteensä,90\n", label="y")
    assert (len(file.read()), "line 32, 'Yhteensä'" in file.notes[0]) == (30, True)
    file = source("a.csv", rows + "typo,55\nlast,1\n", label="y")
    assert (len(file.read()), "line 32: the label 55 is far" in file.notes[0]) == (32, True)
    signs = "text,y\n" + "".join(f"t{n},{y}\n" for n, y in enumerate([1, -1, 1, -1, 1, 1]))
    assert len(source("a.csv", signs, label="y").read()) == 6


def test_a_workbooks_errors_and_a_folders_readme_are_left_out_and_counted():
    book = openpyxl.Workbook()
    for row in (["text"], [TEXTS[0]], ["#N/A"]):
        book.active.append(row)
    Path("all/harbour").mkdir(parents=True)
    book.save("all/harbour/a.xlsx")
    Path("all/ReadMe.md").write_text("About these.")
    file = File(File.Options(path="all", group="folder"))
    assert file.read() == [sparring.Example(TEXTS[0], None, "harbour")]
    assert sorted(file.dropped.values()) == [1, 1]


def test_a_folder_that_spark_wrote():
    for y, text in enumerate(TEXTS):
        Path(f"out.parquet/y={y}").mkdir(parents=True)
        table = pyarrow.Table.from_pylist([{"review": {"body": text}}])
        pyarrow.parquet.write_table(table, f"out.parquet/y={y}/part-0.snappy.parquet")
    Path("out.parquet/_SUCCESS").touch()
    file = File(File.Options(path="out.parquet", text="review.body", label="y"))
    assert (file.read(), file.dropped) == (
        [sparring.Example(t, y) for y, t in enumerate(TEXTS)],
        {},
    )


@pytest.mark.parametrize("path", ["-", "pipe"])
def test_a_pipe_is_read_once(path):
    content = "\n".join(json.dumps({"text": each}) for each in sentences(50))
    if path == "pipe":
        os.mkfifo(path)
        threading.Thread(target=Path(path).write_text, args=(content,), daemon=True).start()
    result = CliRunner().invoke(main, ["check", "quickstart", "--data", path], input=content)
    assert "Read 50 texts" in result.stdout


def test_check_prints_what_a_run_does(cli):
    source(
        "a.csv",
        "text,y\n" + "".join(f'"{t}",{"" if n % 2 else 1}\n' for n, t in enumerate(sentences(60))),
    )
    assert (
        "30 dropped: no usable label"
        in cli("check", "quickstart", "--data", "a.csv", "data.label=y").stdout
    )


def test_the_language_decides_where_sentences_end(recipe):
    days = [f"Am {day}. Mai kommt das Boot." for day in range(1, 29)]
    source("de.txt", "\n".join(f"{a} {b}" for a in days for b in days[:3]))
    changes = {
        "generator": {"use": "markov", "sentences": "median"},
        "critics": None,
        "stages": {"pretrain": "mle"},
    }
    run = sparring.run(recipe | changes, ["data.language=de"], data="de.txt")
    assert run.summary["data"]["sentences"] == 2
    assert (
        sparring.load(run.path).generator().tokenizer.genome(f"{days[2]} {days[3]}")[0]
        == f"{days[2]} "
    )
