import functools
import gzip
import hashlib
import http.server
import json
import threading
from collections import Counter
from pathlib import Path

import pytest

import sparring
from sparring import Example
from sparring_plugins.data.file import File

ROWS = [Example('She said "café, please".', 1.5, "a"), Example("It’s naïve; très naïve.", 2.0, "b")]
COLUMNS = {"text": "essay body", "label": "score", "group": "set"}
CSV = 'set,essay body,score\na,"She said ""café, please"".",1.5\nb,It’s naïve; très naïve.,2\n'
TSV = 'set\tessay body\tscore\na\tShe said "café, please".\t1.5\nb\tIt’s naïve; très naïve.\t2\n'
JSONL = "".join(json.dumps({"essay body": t, "score": y, "set": g}) + "\n" for t, y, g, *_ in ROWS)


def source(name, content, **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return File(File.Options(path=name, **options))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.tsv", TSV),
        ("a.jsonl", JSONL),
        ("a.csv.gz", gzip.compress(CSV.encode())),
        ("a.TSV.gz", gzip.compress(TSV.encode())),
        ("a.json.gz", gzip.compress(JSONL.encode())),
        ("bom.csv", CSV.encode("utf-8-sig")),
        ("utf16.tsv", TSV.encode("utf-16")),
        ("windows.csv", CSV.replace("\n", "\r\n").encode("cp1252")),
        ("titled.csv", "My essays,,\n\n" + CSV + ",,\n\n"),
        ("cased.csv", CSV.replace("set,essay body,score", " Set,Essay_Body ,SCORE")),
        (
            "euro.csv",
            'set;essay body;score\na;"She said ""café, please"".";1,5\n'
            'b;"It’s naïve; très naïve.";2',
        ),
    ],
)
def test_every_form_gives_the_same_rows(name, content):
    assert source(name, content, **COLUMNS).read() == ROWS


def test_plain_lines_break_only_at_line_ends():
    examples = source("a.txt", 'one, "two\r\n\r\n three\u2028four \n').read()
    assert [each.text for each in examples] == ['one, "two', "three\u2028four"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_quoted_line_break_stays_in_its_text(name):
    content = 'id,text\n1,"two\nlines"\n2,one\n'.replace(",", "," if name == "a.csv" else "\t")
    assert [each.text for each in source(name, content).read()] == ["two\nlines", "one"]


def test_an_unclosed_quote_swallows_no_row():
    content = 'text\tn\n"open\t1\nplain\t2\nshut"\t3\n'
    assert [each.label for each in source("a.tsv", content, label="n").read()] == [1, 2, 3]


def test_rows_that_are_left_out_are_counted():
    file = source(
        "a.csv",
        "text,y,g\nok,1,a\n,1,a\nbad,n/a,a\nother,1,b\n",
        label="y",
        group="g",
        only_group="a",
    )
    assert file.read() == [Example("ok", 1.0, "a")]
    assert file.dropped == {"no text": 1, "no usable label": 1, "not in group a": 1}


@pytest.mark.parametrize(
    ("name", "content", "options", "told"),
    [
        ("a.csv", CSV, {"text": "esay body"}, "Did you mean 'essay body'"),
        ("a.jsonl", JSONL, {"text": "esay body"}, "Did you mean 'essay body'"),
        ("a.csv", "text,text\na,b\n", {}, "more than one column"),
        ("a.csv", "text\nfine\none, two\n", {}, "line 3: 2 cells"),
        ("a.csv", 'text,n\nfine,0\n"open,1\nnext,2\n', {}, "line 3: a quoted cell"),
        ("a.csv", 'text,n\na,"1,234"\n', {"label": "n"}, "1234 or 1.234"),
        ("a.csv", "text,part\na,other\n", {"split": "part"}, "line 2: 'other' is not train"),
        ("a.csv", "text\n", {}, "empty"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', {}, "line 2"),
        ("a.txt", "a\n", {"label": "n"}, "plain lines have no `label`"),
        (
            "a.txt",
            "ok\ncafé\n".encode("cp1252"),
            {"encoding": "utf-8"},
            "line 2: this is not utf-8",
        ),
        ("a.txt.gz", gzip.compress(b"a\n" * 999)[:-9], {}, "truncated"),
        ("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not a text file"),
        ("a.txt", "a\n", {"sha256": "0" * 64}, "has sha256"),
    ],
)
def test_a_faulty_file_is_explained(name, content, options, told):
    with pytest.raises(sparring.UsageError, match=told):
        source(name, content, **options).load()


def test_splits_given_by_column_or_by_file():
    corpus = source("a.csv", "text,part\na,train\nb,Dev\nc,test\n", split="part").load()
    assert (corpus.train, corpus.valid, corpus.test) == (
        [Example("a")],
        [Example("b")],
        [Example("c")],
    )
    Path("v.txt").write_text("c\n")
    corpus = source("a.txt", "a\nb\n", valid={"path": "v.txt"}).load()
    assert (len(corpus.train), corpus.valid, corpus.test) == (2, [Example("c")], [])


@pytest.fixture
def url(tmp_path):
    (tmp_path / "served").mkdir()
    (tmp_path / "served/a.txt").write_bytes(b"one\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/a.txt"
        server.shutdown()


def test_a_missing_file_is_downloaded_once(url, tmp_path):
    checksum = hashlib.sha256(b"one\n").hexdigest()
    options = File.Options(path=tmp_path / "data/set/a.txt", url=url, sha256=checksum)
    assert File(options).read() == [Example("one")]
    Path("served/a.txt").unlink()
    assert File(options).read() == [Example("one")]
    assert options.path.exists()


def test_every_missing_shard_is_downloaded(url, tmp_path):
    Path("data").mkdir()
    for name, text in {
        "data/s-00000": "here",
        "served/s-00001": "one",
        "served/s-00002": "two",
    }.items():
        Path(name).write_text(text)
    options = File.Options(path=tmp_path / "data/s-*", url=url.replace("a.txt", "s-*"), shards=3)
    assert [each.text for each in File(options).read()] == ["here", "one", "two"]


def test_a_download_never_lands_outside_the_data_folder(url, tmp_path):
    assert File(File.Options(path=tmp_path / "data/../planted.txt", url=url)).read() == [
        Example("one")
    ]
    assert [path.parts[:2] for path in Path().rglob("planted.txt")] == [("data", "downloads")]


@pytest.mark.parametrize(
    ("suffix", "sha256", "told"), [("", "0" * 64, "SHA256"), ("x", None, "404")]
)
def test_a_failed_download_leaves_no_file(url, tmp_path, suffix, sha256, told):
    with pytest.raises(sparring.UsageError, match=told):
        File(File.Options(path=tmp_path / "data/a.txt", url=url + suffix, sha256=sha256)).read()
    assert not list(Path("data").iterdir())


def test_a_web_page_is_not_kept_as_data(url, tmp_path):
    Path("served/a.txt").write_text("<!DOCTYPE html><title>Sign in</title>")
    with pytest.raises(sparring.UsageError, match="sent a web page"):
        File(File.Options(path=tmp_path / "data/a.txt", url=url)).read()
    assert not list(Path("data").iterdir())


def test_all_asap_essays_are_read(real_file):
    path = real_file("asap-aes/training_set_rel3.tsv")
    examples = File(
        File.Options(path=path, text="essay", label="domain1_score", group="essay_set")
    ).read()
    assert len(examples) == 12_978
    assert Counter(each.group for each in examples)["4"] == 1772
    assert sorted(each.label for each in examples)[-4:] == [50, 55, 55, 60]
    assert any("’" in each.text for each in examples)
