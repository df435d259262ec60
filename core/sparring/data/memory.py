"""Data that is given in Python, as a file for the data source to read."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from sparring.data.files import passing_folder
from sparring.errors import UsageError

NAME = "data-given-in-python.jsonl"


def as_file(data: Any) -> Any:
    """A path as it is. Strings, dicts or a data frame's rows go to a temporary file."""
    if data is None or isinstance(data, str | os.PathLike):
        return data
    path = passing_folder() / NAME
    with path.open("w", encoding="ascii") as file:
        for number, row in enumerate(_rows(data), start=1):
            if not (isinstance(row, str | Mapping) or _is_missing(row)):
                raise UsageError(
                    f"Item {number} of `data` is {row!r:.60}, and not a string or a dict."
                )
            record = dict(row) if isinstance(row, Mapping) else row if isinstance(row, str) else ""
            print(json.dumps(record, default=_plain), file=file)
    return path


def _rows(data: Any) -> Iterable[Any]:
    import narwhals

    table = narwhals.from_native(data, pass_through=True)
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    if isinstance(table, narwhals.DataFrame):
        return table.iter_rows(named=True)
    if hasattr(data, "to_pylist"):
        return list(data.to_pylist())
    if isinstance(data, Mapping) and all(isinstance(each, list) for each in data.values()):
        if len(set(map(len, data.values()))) > 1:
            raise UsageError("The columns of `data` are of different lengths.")
        return (dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True))
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise UsageError(f"`data` is a path, strings, dicts or a data frame, not {data!r:.60}.")
    return sorted(data, key=str) if isinstance(data, set | frozenset) else data


def _is_missing(value: Any) -> bool:
    nan = isinstance(value, float) and value != value
    return value is None or nan or type(value).__name__ in ("NAType", "NaTType")


def _plain(value: Any) -> Any:
    """What JSON lacks: numpy's values, dates, and pandas' marks of a missing value."""
    if _is_missing(value):
        return None
    return value.tolist() if hasattr(value, "tolist") else str(value)
