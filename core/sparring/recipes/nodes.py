"""YAML read into a tree in which every value knows where it was written."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from sparring.errors import UsageError

MAX_BYTES = 256_000
MAX_DEPTH = 32
MAX_VALUES = 50_000

# YAML 1.2's scalars. PyYAML follows 1.1, in which 1e-3 is text and `no` is false.
_SCALARS: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(r"null|Null|NULL|~|"), lambda text: None),
    (re.compile(r"true|True|TRUE|false|False|FALSE"), lambda text: text.lower() == "true"),
    (re.compile(r"[-+]?(0|[1-9][0-9_]{0,30})(?<!_)"), lambda text: int(text.replace("_", ""))),
    (re.compile(r"[-+]?(\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]{1,3})?"), float),
]


@dataclass(frozen=True)
class Origin:
    """Where a value was written."""

    source: str
    folder: Path
    """What a relative path is relative to."""
    line: int | None = None
    layer: int = 0
    """Higher for a value that overrides: a recipe is above the one it extends."""

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}, line {self.line}"


@dataclass(frozen=True)
class Node:
    """A scalar, a list of nodes or a mapping of names to nodes."""

    value: Any
    origin: Origin
    removes: bool = False
    """Whether this is a null that replaced an inherited value."""

    def data(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data() for node in self.value]
        return self.value


def from_data(data: Any, origin: Origin) -> Node:
    """Wrap plain Python data."""
    if isinstance(data, Mapping):
        return Node({str(key): from_data(item, origin) for key, item in data.items()}, origin)
    if isinstance(data, list | tuple):
        return Node([from_data(item, origin) for item in data], origin)
    return Node(str(data) if isinstance(data, Path) else data, origin)


def parse(text: str | bytes, origin: Origin) -> Node:
    """Read YAML as data. Values get line numbers if `origin` has one."""
    if len(text) > MAX_BYTES:
        raise UsageError(f"{origin.source}: a recipe may have at most {MAX_BYTES:,} bytes.")
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = replace(origin, line=mark.line + 1) if mark and origin.line else origin
        opened = error.context_mark if origin.line else None
        context = f" ({error.context} from line {opened.line + 1})" if opened else ""
        pasted = "\N{NO-BREAK SPACE}".encode() in (
            text if isinstance(text, bytes) else text.encode()
        )
        hint = (
            " It has a no-break space, which looks like a space and is not one." if pasted else ""
        )
        raise UsageError(
            f"{where}: this is not valid YAML: {error.problem}{context}.{hint}"
        ) from error
    except yaml.YAMLError as error:
        raise UsageError(f"{origin.source}: save this file as UTF-8 text ({error}).") from error
    except RecursionError:
        raise UsageError(f"{origin.source}: nested more than {MAX_DEPTH} deep.") from None
    return Node(None, origin) if root is None else _Converter(origin).convert(root, root, 0)


class _Converter:
    """Copies PyYAML's nodes, expanding aliases within limits."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.count = 0

    def convert(self, node: yaml.Node, key: yaml.Node, depth: int) -> Node:
        origin = self.locate(key)
        self.count += 1
        if depth > MAX_DEPTH:
            raise UsageError(
                f"{origin}: nested more than {MAX_DEPTH} deep, or an alias holds itself."
            )
        if self.count > MAX_VALUES:
            raise UsageError(f"{origin}: more than {MAX_VALUES:,} values, with aliases expanded.")
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            raise UsageError(f"{origin}: a recipe is plain data and takes no tag ({node.tag}).")
        if isinstance(node, yaml.SequenceNode):
            return Node([self.convert(item, item, depth + 1) for item in node.value], origin)
        if isinstance(node, yaml.MappingNode):
            return Node(self.mapping(node, depth), origin)
        if isinstance(node, yaml.ScalarNode) and node.style is None:
            for pattern, read in _SCALARS:
                if pattern.fullmatch(node.value):
                    return Node(read(node.value), origin)
        return Node(node.value, origin)

    def mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise UsageError(f"{self.locate(key)}: a key must be a name.")
            if key.value in entries:
                first = entries[key.value].origin.line
                also = f", first on line {first}" if first else ""
                raise UsageError(f"{self.locate(key)}: duplicate key {key.value!r}{also}.")
            entries[key.value] = self.convert(item, key, depth + 1)
        if merged := entries.pop("<<", None):
            for source in merged.value if isinstance(merged.value, list) else [merged]:
                if not isinstance(source.value, dict):
                    raise UsageError(f"{merged.origin}: `<<` takes a mapping.")
                entries = source.value | entries
        return entries

    def locate(self, node: yaml.Node) -> Origin:
        line = node.start_mark.line + 1 if self.origin.line else None
        return replace(self.origin, line=line)
