"""Finds the prompts and responses in a row's cells, which may be lists of chat messages."""

import json
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import sparring
from sparring_plugins.data.cells import string

Messages = list[dict[str, str]]
Exchange = tuple[str | Messages, str]
"""A prompt, which is empty if there is none, and the text that responds to it."""


def messages(cell: Any, where: str) -> Messages | None:
    """Each message's `role` and `content`, if the cell is a chat. Pictures are left out."""
    if not (
        isinstance(cell, list) and cell and all(isinstance(e, dict) and "role" in e for e in cell)
    ):
        return None
    return [{"role": str(each["role"]), "content": _said(each, where)} for each in cell]


def last_exchange(prompt: Any, text: Any, where: str) -> Exchange:
    """Where the text is a chat, the assistant's last message responds to those before it."""
    asked = messages(prompt, where) or string(prompt, where)
    if (chat := messages(text, where)) is None:
        return asked, string(None if text == [] else text, where)
    last = max((n for n, each in enumerate(chat) if each["role"] == "assistant"), default=None)
    if last is None:
        return "", ""
    if asked and last and not any(each["role"] == "user" for each in chat[:last]):
        first = [{"role": "user", "content": asked}] if isinstance(asked, str) else asked
        return [*first, *chat[:last]], chat[last]["content"]
    return chat[:last] or asked, chat[last]["content"]


def every_exchange(turns: Any, where: str) -> Iterator[Exchange]:
    """Each of the assistant's messages with all before it, or each turn with the one before."""
    if chat := messages(turns, where):
        for place, each in enumerate(chat):
            if each["role"] == "assistant" and place:
                yield chat[:place], each["content"]
    elif isinstance(turns, list):
        said = [_said(each, where) for each in turns]
        yield from pairwise(said)
    else:
        raise sparring.UsageError(
            f"{where}: data.turns must name a list, and this is {turns!r:.40}."
        )


def with_prompt(example: sparring.Example, prompt: str | Messages, row: Mapping[str, Any]) -> Any:
    """The example with its prompt and its row's other columns, as JSON data."""
    others = {k: v for k, v in row.items() if k not in ("prompt", "messages")}
    if isinstance(others.get("text"), str) and string(others["text"], "") == example.text:
        del others["text"]
    columns = json.loads(json.dumps(others, default=str))
    if isinstance(prompt, str):
        return example._replace(prompt=prompt, columns=columns or None)
    plain = "\n".join(each["content"] for each in prompt if each["content"])
    return example._replace(prompt=plain, columns=columns | {"prompt": prompt})


def _said(turn: Any, where: str) -> str:
    if isinstance(turn, dict):
        turn = next((turn[key] for key in ("content", "message", "text") if key in turn), None)
    if isinstance(turn, list):
        turn = "".join(part.get("text") or "" for part in turn if isinstance(part, dict))
    return string(turn, where)
