"""Renders templates into pages that need no network, and in which text stays text."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

_FOLDERS = re.compile(
    r"""(?<![^\s'"(])(?:[A-Za-z]:)?[/\\](?:(?:[^/\\\n:]|\n {2,}(?![\w-]+:|-))+[/\\])+"""
)


def _number(value: Any) -> Any:
    if value is None or isinstance(value, jinja2.Undefined):
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if type(value) is int else value


def _without_folders(text: Any) -> Any:
    """A page is made to be shared, and a full path gives away a user's name and folders."""
    return _FOLDERS.sub("…/", text) if isinstance(text, str) else text


@cache
def _templates() -> jinja2.Environment:
    folders = sorted(Path(__file__).parent.parent.glob("*/templates"))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "without_folders": _without_folders}
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)
