import csv
import json
from pathlib import Path

import pytest

import sparring
from sparring_plugins.data.file import File


def read(rows, name="rows.jsonl", **options):
    if name.endswith("jsonl"):
        Path(name).write_text("".join(json.dumps(each) + "\n" for each in rows))
    elif name.endswith("csv"):
        with Path(name).open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(each.values() for each in rows)])
    else:
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), name)
    return File(File.Options(path=Path(name), **options))


def chat(*turns):
    return [{"role": role, "content": text} for role, text in (e.split(":") for e in turns)]


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv", "rows.parquet"])
def test_a_text_has_its_prompt_and_its_rows_columns(name):
    rows = [{"q": "Why?", "text": "So.", "level": "a"}, {"q": " ", "text": "Lost.", "level": "b"}]
    source = read(rows, name, prompt="q")
    assert source.read() == [
        sparring.Example("So.", None, None, "Why?", {"q": "Why?", "level": "a"})
    ]
    assert source.dropped == {"no prompt": 1}


def test_a_chat_needs_no_column_named():
    messages = chat("system:Be brief.", "user:Hi", "assistant:Hello", "user:Bye", "assistant:Bye!")
    rows = [{"messages": messages, "id": 7}, {"messages": messages[:2]}]
    (last,) = read(rows).read()
    assert (last.text, last.prompt) == ("Bye!", "Be brief.\nHi\nHello\nBye")
    assert last.columns == {"id": 7, "prompt": messages[:4]}
    assert [each.text for each in read(rows, turns="messages").read()] == ["Hello", "Bye!"]
    alone = read(rows, text=None, prompt="messages").read()
    assert [each.columns["prompt"] for each in alone] == [messages[:4], messages[:2]]


def test_turns_respond_to_the_one_before():
    keyed = {name: {"content": [{"message": e, "agent": 1} for e in "abc"]} for name in ("x", "y")}
    for rows in ([{"turns": list("abc")}] * 2, [keyed]):
        found = read(rows, turns=["turns", "content"]).read()
        assert [(each.prompt, each.text) for each in found] == [("a", "b"), ("b", "c")] * 2


def test_prompts_stay_in_one_split_and_classes_are_in_all():
    def splits(kinds, **options):
        rows = [{"prompt": f"Say {n % kinds}", "text": f"Text {n}"} for n in range(400)]
        corpus = read(rows, prompt="prompt", **options).load()
        return [{each.prompt for each in corpus[s]} for s in ("train", "valid", "test")]

    assert sum(map(len, splits(50))) == 50
    assert list(map(len, splits(3))) == [3, 3, 3]
    Path("valid.jsonl").write_text('{"prompt": "say 7!", "text": "New"}\n')
    assert "Say 7" not in splits(50, valid=sparring.InputFile(path=Path("valid.jsonl")))[0]


def test_a_file_with_no_texts_is_told_what_to_set():
    with pytest.raises(sparring.UsageError, match=r"data\.text=null"):
        read([{"q": "Why?"}] * 2, prompt="q").read()
