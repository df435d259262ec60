"""`sparring new`."""

import keyword
import re
from importlib.util import find_spec
from pathlib import Path
from string import Template

import click

from sparring import UsageError

TEMPLATES = Path(__file__).parent / "templates"


def _write(path: Path, template: str, **values: str) -> None:
    text = Template((TEMPLATES / template).read_text(encoding="utf-8")).substitute(values)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"Cannot create {path}: {error.strerror}.") from error


@click.group()
def new() -> None:
    """Write a starting point for a recipe or a plugin."""


@new.command()
@click.argument("name")
def recipe(name: str) -> None:
    """Write NAME.yaml, a commented recipe that runs as it is."""
    path = Path(name if name.endswith((".yaml", ".yml")) else f"{name}.yaml")
    _write(path, "recipe.yaml.txt", file=repr(path.name)[1:-1])
    click.echo(f"Wrote {path}. Run it with: sparring run {path}")


@new.command()
@click.argument("name")
def plugin(name: str) -> None:
    """Write the folder NAME, a package with a critic, a recipe and tests."""
    folder = Path(name)
    module = folder.name.lower().replace("-", "_")
    if not re.fullmatch(r"[a-z](\w*[a-z0-9])?", module, re.ASCII) or keyword.iskeyword(module):
        raise UsageError(f"{folder.name!r} cannot name a package. Use letters, digits, - and _.")
    if folder.exists():
        raise UsageError(f"{folder} exists and is never overwritten.")
    if find_spec(module):
        raise UsageError(f"Python already has a module called {module}. Choose another name.")
    for path, template in {
        "pyproject.toml": "pyproject.toml.txt",
        "README.md": "README.md.txt",
        f"src/{module}/__init__.py": "plugin.py.txt",
        f"src/{module}/{module}.yaml": "plugin.yaml.txt",
        f"tests/test_{module}.py": "test_plugin.py.txt",
    }.items():
        _write(folder / path, template, name=folder.name, module=module)
    click.echo(
        f"Wrote {folder}. Next: pip install -e './{folder}[test]' && pytest {folder}".replace(
            ".//", "/"
        )
    )
