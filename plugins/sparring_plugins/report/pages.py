"""Renders templates into pages that need no network, and in which text stays text."""

import secrets
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

import sparring


def _number(value: Any) -> Any:
    if value is None or isinstance(value, jinja2.Undefined):
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if type(value) is int else value


@cache
def _templates() -> jinja2.Environment:
    folders = [
        Path(__file__).parent.parent / name / "templates" for name in ("report", "sweep", "audit")
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = _number
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def publish(path: Path, text: str) -> None:
    """Replace a file whole. If it is a link, its target is left alone."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("x", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
        draft.replace(path)
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise sparring.UsageError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()
