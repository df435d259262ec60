"""Prints the page of public names. `make reference` puts it in docs/api.md."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from pathlib import Path

import sparring
import sparring.testing

CORE = Path(sparring.__file__).parent


def text(docstring):
    return " ".join((docstring or "").split())


def documented(body):
    """Each name that a module or class defines, with its node and its docstring."""
    found = {}
    for node, following in pairwise([*body, None]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node, ast.get_docstring(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            below = getattr(following, "value", None) if isinstance(following, ast.Expr) else None
            name = getattr(target, "id", None) or getattr(target, "attr", "_")
            found[name] = node, getattr(below, "value", None)
    return found


@cache
def definitions():
    found = {}
    for path in sorted(CORE.rglob("*.py")):
        for name, (node, docstring) in documented(ast.parse(path.read_bytes()).body).items():
            if docstring:
                found[name] = node, docstring
    return found


def signature(node):
    if not isinstance(node, ast.FunctionDef) or "property" in str(
        [*map(ast.unparse, node.decorator_list)]
    ):
        return ""
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    node.args.args = [each for each in node.args.args if each.arg not in ("self", "cls")]
    return f"({ast.unparse(node.args)})"


def entry(package, name):
    node, docstring = definitions()[name]  # a public name must have a docstring
    lines = [f"### `{package.__name__}.{name}{signature(node)}`", inspect.cleandoc(docstring)]
    if isinstance(node, ast.ClassDef):
        members = documented(node.body)
        for setup in ("__init__", "setup"):
            members |= documented(members[setup][0].body) if setup in members else {}
        rows = [
            f"- `{member}{signature(each)}`{f': {text(about)}' if about else ''}"
            for member, (each, about) in members.items()
            if member == "__call__"
            or (
                member[0] != "_"
                and (about or each in node.body)
                and member not in ("Options", "options", "saved")
            )
            or (member == "saved" and about)
        ]
        bases = [ast.unparse(each) for each in node.bases if ast.unparse(each) in definitions()]
        lines += [f"Extends {' and '.join(f'`{each}`' for each in bases)}."] if bases else []
        lines += ["\n".join(rows)] if rows else []
    return lines


def api():
    parts = [
        "# Python API",
        "Every public name, generated from the code by `make reference`. Any other may change.",
    ]
    for package in (sparring, sparring.kit, sparring.testing):
        parts.append(f"## `{package.__name__}`")
        for name in sorted(package.__all__, key=str.lower):
            if name != "kit" and (package is sparring or name not in sparring.__all__):
                parts += entry(package, name)
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(api())
