import gzip
import json
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

import sparring
from sparring import Example
from sparring_plugins.data.file import File

ROWS = [Example('Two lines,\n"quoted".', 1.5, "1"), Example("=1+1 très naïve", 2.0, "2")]
RECORDS = [
    {"Essay Body": text, "score": label, "set": float(group)} for text, label, group, *_ in ROWS
]
COLUMNS = {"text": "essay_body", "label": "score", "group": "set"}


def read(path, **options):
    source = File(File.Options(path=path, **options))
    return list(source.read()), dict(source.dropped)


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(path)


def test_a_workbook_with_a_title_blank_rows_and_other_sheets():
    table = [
        ["Essays"],
        [],
        list(RECORDS[0]),
        *(list(each.values()) for each in RECORDS),
        [],
        [None, 3, 1],
        ["Unmarked."],
    ]
    workbook("my café.xlsx", [["notes"]], table)
    assert read("my café.xlsx", **COLUMNS) == (ROWS, {"no text": 1, "no usable label": 1})
    workbook("two.xlsx", table, table)
    with pytest.raises(sparring.UsageError, match="all have texts"):
        read("two.xlsx", **COLUMNS)


def test_parquet_and_json_arrays():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), "a.parquet")
    Path("pretty.json").write_text(json.dumps(RECORDS, indent=2), encoding="utf-16")
    Path("flat.json.gz").write_bytes(gzip.compress(json.dumps(RECORDS).encode()))
    for name in ("a.parquet", "pretty.json", "flat.json.gz"):
        assert read(name, **COLUMNS) == (ROWS, {})


def test_a_folder_has_a_text_in_each_file():
    for name, text in {
        "a/1.txt": "One,\r\ntwo.\r\n",
        "b/2.md": "Three.",
        "b/3.txt": "",
        "b/4.png": "x",
        ".git/x": "no",
    }.items():
        Path("texts", name).parent.mkdir(parents=True, exist_ok=True)
        Path("texts", name).write_bytes(text.encode())
    expected = [Example("One,\ntwo.", None, "a"), Example("Three.", None, "b")]
    assert read("texts", group="folder") == (expected, {"no text": 1, "a file of another kind": 1})


def test_shards_are_read_in_order_and_no_further_than_the_row_limit():
    Path("c4 [en]").mkdir()
    for shard in (1, 0):
        lines = "".join(json.dumps({"text": f"{shard}-{n}", "url": "u"}) + "\n" for n in range(3))
        Path(f"c4 [en]/c4.{shard}.json.gz").write_bytes(gzip.compress(lines.encode()))
    Path("c4 [en]/c4.2.json.gz").write_bytes(gzip.compress(b'{"text": "cut short"}\n' * 500)[:-20])
    assert [each.text for each in read("c4 [en]/*.gz", rows=4)[0]] == ["0-0", "0-1", "0-2", "1-0"]
    with pytest.raises(sparring.UsageError, match=r"c4\.2\.json\.gz: the packed file is truncated"):
        read("c4 [en]/*.gz")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.json"])
def test_a_damaged_file_is_named(name):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("other", "content")
    with pytest.raises(sparring.UsageError, match=name):
        read(name)


def test_groups_and_labels_as_people_type_them():
    Path("a.csv").write_text(
        "text,y,g\na,３．５,Old town\nb,−2,old  TOWN.\nc,1,other\n", encoding="utf-8"
    )
    found = read("a.csv", label="y", group="g", only_group="old town")[0]
    assert found == [Example("a", 3.5, "Old town"), Example("b", -2, "Old town")]
