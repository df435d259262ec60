"""The corpus that needs no file."""

import ast
import re
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

import sparring

_SKIPPED = {"site-packages", "dist-packages", "test", "tests", "idlelib", "lib2to3", "encodings"}
_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])")
_WORD = r"[A-Za-z]+(?:['-][A-Za-z]+)*"
_PLAIN = re.compile(rf"(?=[A-Z][a-z ]){_WORD}(?:,? {_WORD}){{3,29}}\.")


class Docstrings(sparring.DataSource):
    """Plain sentences from the docstrings of this Python's standard library.

    The sources are parsed, never imported. The sentences differ a little between Python versions.
    """

    @classmethod
    def has_labels(cls, options: sparring.Options) -> bool:
        return False

    def read(self) -> list[sparring.Example]:
        library = Path(sysconfig.get_path("stdlib"))
        sentences = {
            sentence
            for path in _sources(library)
            for docstring in _docstrings(path)
            for paragraph in docstring.split("\n\n")
            for sentence in _SENTENCE_END.split(" ".join(paragraph.split()))
            if _PLAIN.fullmatch(sentence)
        }
        if not sentences:
            raise sparring.UsageError(
                f"{library} holds no Python sources. Give a file with --data."
            )
        return [sparring.Example(sentence) for sentence in sorted(sentences)]


def _sources(folder: Path) -> Iterator[Path]:
    yield from folder.glob("*.py")
    for marker in folder.glob("*/__init__.py"):
        if marker.parent.name not in _SKIPPED:
            yield from _sources(marker.parent)


def _docstrings(path: Path) -> Iterator[str]:
    with warnings.catch_warnings(action="ignore"):
        pending: list[ast.AST] = [ast.parse(path.read_bytes())]
    for node in pending:
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield ast.get_docstring(node) or ""
            pending.extend(node.body)
