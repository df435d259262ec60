"""Prints users' text so that it stays text: one line each, with no control codes."""

import json
import re
from collections.abc import Mapping
from typing import Any

import click

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Show line breaks and control codes as escapes such as \n."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def print_json(record: Any) -> None:
    """Print one line of JSON in which every script stays readable."""
    line = json.dumps(record, ensure_ascii=False)
    click.echo(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", line))


def data_lines(data: Mapping[str, Any]) -> list[str]:
    """What to tell the user of `describe_data`: what was read, and what was left out or cut."""
    splits = ", ".join(f"{count:,} {split}" for split, count in data["splits"].items())
    part = f". The generator's group, {data['group']}, has" if data["group"] else ":"
    lines = [f"Read {data['texts']:,} texts{part} {splits}."]
    for fate in ("dropped", "cut", "divided"):
        lines += [f"  {count:,} {fate}: {reason}" for reason, count in data[fate].items()]
    if (share := data["unknown_share"]) >= 0.005:
        lines.append(
            f"  {share:.0%} of held-out tokens are not in the vocabulary, nor in any perplexity."
        )
    return lines + [f"  {note}" for note in data["notes"]]
