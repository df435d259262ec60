"""Reads records that may be nested: JSON, JSON Lines and Parquet."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from sparring_plugins.data.source_file import Row, SourceFile

ITEMS_NAMED = 20
"""So many items of a list have a path, such as `answers.1.text`."""


def from_json(file: SourceFile) -> Iterator[Row]:
    """JSON Lines, or one value. In that, a record's number stands for its line."""
    lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    if (first := next(lines, None)) is None:
        return iter(())
    second = next(lines, None)
    if second is None or not is_json(first[1]):
        return _rows(file, enumerate(_listed(file, _parsed(file, "".join(file.lines()), None)), 1))
    return _rows(file, ((n, _parsed(file, line, n)) for n, line in chain([first, second], lines)))


def from_parquet(file: SourceFile) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        with file.path.open("rb") as raw, pyarrow.parquet.ParquetFile(raw) as table:
            names = table.schema_arrow.names
            found = file.locate(names, 1)
            wanted = (
                list({names[i] for i in found.values()})
                if found.keys() == file.columns.keys() and not file.whole_rows
                else None
            )
            batches = table.iter_batches(1024, columns=None if file.by_place(names) else wanted)
            yield from _rows(
                file, enumerate(chain.from_iterable(b.to_pylist() for b in batches), 1)
            )
    except (OSError, pyarrow.ArrowException) as error:
        raise file.error(f"this is not a Parquet file, or is damaged ({error}).") from error


def is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _listed(file: SourceFile, value: Any) -> list[Any]:
    """The records of an array, of an object around one, or of an object of whole columns."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if (place := file.locate(list(value), 1).get("text")) is not None:
        if not isinstance(list(value.values())[place], list | dict):
            return [value]
        columns = {
            k: v if isinstance(v, dict) else dict(enumerate(v))
            for k, v in value.items()
            if isinstance(v, list | dict)
        }
        return [{k: v.get(row) for k, v in columns.items()} for row in columns[list(value)[place]]]
    if "text" in file.locate(list(_flat(value)), 1):
        return [value]
    arrays = [name for name, each in value.items() if isinstance(each, list) and each]
    arrays = [name for name in arrays if isinstance(value[name][0], dict)] or arrays
    if len(arrays) > 1:
        raise file.error(
            f"it has several lists: {', '.join(arrays)}. Save one as a file of its own."
        )
    if not arrays and len(value) > 1 and all(isinstance(each, dict) for each in value.values()):
        return list(value.values())  # records under their ids
    return list(value[arrays[0]]) if arrays else [value]


def _rows(file: SourceFile, records: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    places: dict[tuple[str, ...], dict[str, int]] = {}

    def cells_of(record: dict[str, Any], number: int) -> dict[str, Any]:
        if (keys := tuple(record)) not in places:
            places[keys] = file.locate(keys, number)
        return {role: record[keys[place]] for role, place in places[keys].items()}

    for number, given in records:
        record = {file.columns["text"][0]: given} if isinstance(given, str) else given
        if not isinstance(record, dict):
            raise file.error("each record should be a JSON object or a string.", number)
        cells = cells_of(record, number)
        if len(cells) < len(file.columns):
            cells = cells_of(_flat(record), number) | cells
        yield number, {"text": None, "row": record} | cells
    if places and not any(len(found) == len(file.columns) for found in places.values()):
        file.require(list(dict.fromkeys(chain.from_iterable(places))), keyed=True)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Each value by its path. A chat is its own `text`, and its `prompt` is found in that."""

    def leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
        if isinstance(value, dict | list) and path.count(".") < 8:
            items = value.items() if isinstance(value, dict) else enumerate(value[:ITEMS_NAMED], 1)
            for key, item in items:
                yield from leaves(item, f"{path}.{key}")
        else:
            yield path[1:], value

    flat = dict(leaves(record, ""))
    if isinstance(record.get("messages"), list):
        flat = {"text": record["messages"], "prompt": None} | flat
    return flat


def _parsed(file: SourceFile, text: str, line: int | None) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise file.error(f"this is neither JSON nor JSON Lines ({error}).", line) from None
