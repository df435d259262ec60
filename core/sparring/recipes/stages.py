"""Puts a recipe's stages in order, with loops unrolled."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import Field

from sparring.errors import suggest
from sparring.interfaces.options import Options
from sparring.recipes.binding import Binder, Key, mapping, mistake
from sparring.recipes.nodes import Node

MAX_STAGES = 1000


class Loop(Options):
    """The keys of a repeated group, beside its `stages`."""

    repeat: Annotated[int, Field(ge=1, le=MAX_STAGES)]


def named(node: Node | None, key: Key) -> dict[str, Node]:
    """The stages or critics of a mapping, less those that a null removed."""
    if node is None or node.value is None:
        return {}
    entries = mapping(node, key)
    kept = {name: item for name, item in entries.items() if item.value is not None}
    for name, item in entries.items():
        if not re.fullmatch(r"[\w-]{1,64}", name):
            raise mistake(item, (*key, name), "a name has up to 64 letters, digits, _ and -.")
        if item.value is None and not item.removes:
            raise mistake(
                item, (*key, name), f"is empty, and removes nothing. {suggest(name, kept)}"
            )
    return kept


def unroll(node: Node, key: Key, binder: Binder) -> dict[str, tuple[Node, Key]]:
    """Each stage that will run, in order, under its full name, with its key in the recipe."""
    stages: dict[str, tuple[Node, Key]] = {}
    for name, item in _ordered(node, key).items():
        found = [(name, (item, (*key, name)))]
        if isinstance(item.value, dict) and "use" not in item.value and "stages" in item.value:
            entries = dict(item.value)
            inner = unroll(entries.pop("stages"), (*key, name, "stages"), binder)
            loop = binder.bind(Loop, Node(entries, item.origin), (*key, name), ["stages", "after"])
            turns = range(1, loop.repeat + 1)
            found = [(f"{name}-{turn}-{each}", inner[each]) for turn in turns for each in inner]
        for full_name, stage in found:
            if full_name in stages:
                raise mistake(item, (*key, name), f"there are two stages called {full_name!r}.")
            stages[full_name] = stage
        if len(stages) > MAX_STAGES:
            raise mistake(item, (*key, name), f"a recipe may have at most {MAX_STAGES} stages.")
    return stages


def _ordered(node: Node, key: Key) -> dict[str, Node]:
    """Stages as written, except that one with `after` moves there and loses that key."""
    stages = named(node, key)
    followers: dict[str | None, list[str]] = {}
    fixed = []
    for name, item in stages.items():
        entries = dict(item.value) if isinstance(item.value, dict) else {}
        after = entries.pop("after", None)
        if after is None or after.value is None:
            fixed.append(name)
            continue
        stages[name], target = Node(entries, item.origin), str(after.data())
        if target not in stages and target != "start":
            advice = suggest(target, [*stages, "start"])
            raise mistake(after, (*key, name, "after"), f"there is no stage {target!r}. {advice}")
        if (place := target if target in stages else None) in followers:
            raise mistake(
                after,
                (*key, name, "after"),
                f"{followers[place][0]!r} follows {target!r} already. Stages run in one line, each "
                f"from the last one's weights: write `after: {followers[place][0]}`. To try both "
                "from the same weights, make two runs with --from, or a sweep.",
            )
        followers[place] = [name]
    order, pending = [], [*followers.get(None, []), *fixed]
    while pending:
        order.append(pending[0])
        pending[:1] = followers.get(pending[0], [])
    if lost := [name for name in stages if name not in order]:
        raise mistake(stages[lost[0]], (*key, lost[0], "after"), "goes round in a cycle.")
    return {name: stages[name] for name in order}
