"""Turns cells into texts and labels, as people type them."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import click

import sparring

SPREADSHEET_ERROR = re.compile(r"#(N/A|NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|SPILL!|CALC!|ERROR!)")
TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|sum|average|mean|median|count|gesamt|summe|合计|合計):?"
)
MOST_UNREAD = 0.2
"""The share of labels that may be words of unknown worth, and be left out."""

_PAIRS = (
    "positive/negative pos/neg true/false yes/no y/n pass/fail good/bad correct/incorrect "
    "accepted/rejected chosen/rejected"
)
_WORDS = {"neutral": 0.5} | {
    word: value
    for pair in _PAIRS.split()
    for word, value in zip(pair.split("/"), (1.0, 0.0), strict=True)
}
_MISSING = {"", "-", "--", "?", "n/a", "na", "nan", "none", "null"}
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_LABEL = re.compile(
    rf"({_NUMBER}) ?(?:(%)|(?:/|out of) ?({_NUMBER}))?(?: ?(?:stars?|points?|pts|marks?))?"
)
_SURELY_GROUPED = re.compile(
    r"[-+]?\d{1,3}(?:([.,])\d{3}(?:\1\d{3}|(?!\1)[.,]\d+)(\1\d{3})*"
    r"|([ '])\d{3}(?:\3\d{3})*(?:[.,]\d+)?)"
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


def string(cell: Any, where: str) -> str:
    """A cell as text, with one form for accents and spaces, and no colour codes or NULs."""
    if isinstance(cell, dict | list | bytes):
        raise sparring.UsageError(
            f"{where}: expected text, and found a list, an object or bytes. Name a part of it by "
            "its path, as in data.text=review.body or data.text=answers.1."
        )
    if isinstance(cell, float):  # a spreadsheet holds the group 1 as 1.0, and a blank as NaN
        cell = int(cell) if cell.is_integer() else cell if cell == cell else None
    text = "" if cell is None else str(cell).replace("\r\n", "\n").replace("\0", "")
    if not text.isascii():
        # JSON can spell half of a surrogate pair, which nothing downstream could print or hash.
        text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
        text = text.replace("\N{NO-BREAK SPACE}", " ").replace("\N{NARROW NO-BREAK SPACE}", " ")
    return (click.unstyle(text) if "\x1b" in text else text).strip()


class Labels:
    """Reads one column of labels. Some mistakes show only once all of it is read: see `check`."""

    def __init__(self, words: Mapping[str, float]) -> None:
        self._words = _WORDS | {word.casefold(): value for word, value in words.items()}
        self._first: dict[str, tuple[str, str]] = {}
        """The place and spelling of the first label of each form."""
        self._values: dict[float, str] = {}
        self._read = self._unread = 0
        self._largest_whole = self._largest_grouped = 0.0

    def read(self, cell: Any, where: str) -> float | None:
        text = unicodedata.normalize("NFKC", string(cell, where)).replace("\N{MINUS SIGN}", "-")
        key = " ".join(text.casefold().split())
        if grouped := _SURELY_GROUPED.fullmatch(key):
            key = key.replace(grouped[1] or grouped[3], "")
        value = self._words.get(key.removesuffix("."))
        if value is None and (match := _LABEL.fullmatch(key)):
            value = self._number(match, (where, text), typed=not isinstance(cell, str))
        if value is not None and math.isfinite(value):
            self._read += 1
            self._values.setdefault(value, where)
            return value
        if key not in _MISSING and not SPREADSHEET_ERROR.fullmatch(text):
            self._unread += 1
            self._first.setdefault("unread", (where, text))
        return None

    def check(self) -> list[str]:
        """Refuse a column that could be read in two ways. Return what the user should know."""
        first, notes = self._first, []
        for mark, plain in ((",", False), (".", self._largest_whole <= self._largest_grouped)):
            if f"grouped{mark}" in first and f"decimal{mark}" not in first and not plain:
                where, text = first[f"grouped{mark}"]
                raise sparring.UsageError(
                    f"{where}: the label {text} could be {text.replace(mark, '')} or "
                    f"{text.replace(mark, '.')}. Write the first without the mark, or the second "
                    f"as {text.replace(mark, '.')}0."
                )
        if "share" in first and "above 1" in first:
            (where, share), (_, other) = first["share"], first["above 1"]
            raise sparring.UsageError(
                f"{where}: the label {share} is a share, and others, such as {other}, are not. "
                "Write them all in one way."
            )
        if "unread" in first:
            where, text = first["unread"]
            if self._unread > max(MOST_UNREAD * (self._read + self._unread), 1) or not self._read:
                raise sparring.UsageError(
                    f"{where}: the label {text[:60]!r} is not a number, nor are "
                    f"{self._unread - 1:,} others. If this is the right column, say what each word "
                    "is worth, as in 'data.labels={keep: 1, drop: 0}'."
                )
            notes.append(f"{where}: the label {text[:60]!r} is not a number.")
        if self._read >= 20 and len(values := sorted(self._values)) > 2:
            for lone, rest in ((values[-1], values[:-1]), (values[0], values[1:])):
                if min(abs(lone - rest[0]), abs(lone - rest[-1])) > 5 * (rest[-1] - rest[0]):
                    notes.append(
                        f"{self._values[lone]}: the label {lone:g} is far from all others, which "
                        f"run from {rest[0]:g} to {rest[-1]:g}. If it is a mistake, it will "
                        "spoil a grader."
                    )
        return notes

    def _number(self, match: re.Match[str], seen: tuple[str, str], typed: bool) -> float | None:
        number, percent, out_of = match.groups()
        value, forms = float(number.replace(",", ".")), []
        if not typed and (grouped := _THOUSANDS.fullmatch(number)):
            forms.append(f"grouped{grouped[1]}")
            self._largest_grouped = max(self._largest_grouped, abs(value))
        elif number.lstrip("+-").isdigit():
            self._largest_whole = max(self._largest_whole, abs(value))
        else:
            forms += [f"decimal{mark}" for mark in ".," if mark in number]
        if percent or out_of:
            whole = 100.0 if percent else float(out_of.replace(",", "."))
            value = value / whole if whole else math.nan
            forms.append("share")
        elif value > 1:
            forms.append("above 1")
        for form in forms:
            self._first.setdefault(form, seen)
        return value
