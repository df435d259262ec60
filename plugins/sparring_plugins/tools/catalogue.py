"""`sparring list` and `sparring show`."""

import inspect
import json
import re
import textwrap
from typing import Any

import click

import sparring
from sparring import KINDS, Registry, UsageError, parameters, suggest

_ABOUT = re.compile(r"^# (Purpose|Time|Downloads): (.*?)\.?$", re.MULTILINE)


def _kinds(word: str | None) -> list[str]:
    """The kind that a word names, in the singular or plural, or all kinds."""
    kinds = [kind for kind, (noun, _) in KINDS.items() if word in (None, kind, noun)]
    if not kinds:
        raise UsageError(f"There is no kind {word!r}. {suggest(str(word), KINDS)}")
    return kinds


@click.command(name="list")
@click.argument("kind", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
@parameters.plugins
def list_(kind: str | None, as_json: bool, plugins: tuple[str, ...]) -> None:
    """List what is installed, and from which package."""
    registry = Registry(plugins)
    found = {each: registry.names(each) for each in _kinds(kind)}
    if as_json:
        records = [
            {"kind": each, "name": e.name, "package": e.plugin.package, "summary": e.summary}
            | about(e)
            for each, entries in found.items()
            for e in entries.values()
        ]
        click.echo(json.dumps(records, indent=2))
    else:
        for each, entries in found.items():
            if each == "recipes":
                _list_recipes(entries)
                continue
            if entries:
                click.echo(each)
            width = max(map(len, entries), default=0)
            for name, entry in entries.items():
                click.echo(f"  {name:{width}}  {entry.summary} [{entry.plugin.package}]")
    for problem in dict.fromkeys(registry.problems):
        click.echo(problem, err=True)


def about(entry: Any) -> dict[str, str]:
    """What a recipe's opening comment says on lines such as `# Time: 5 minutes`."""
    text = entry.value.read_text(encoding="utf-8") if entry.kind == "recipes" else ""
    return {key.lower(): value for key, value in _ABOUT.findall(text.partition("\n\n")[0])}


def _list_recipes(entries: dict[str, Any]) -> None:
    groups: dict[str, list[str]] = {}
    width = max(map(len, entries), default=0)
    for name, entry in entries.items():
        facts = about(entry)
        lines = groups.setdefault(facts.get("purpose", "Others"), [])
        package = "" if entry.plugin.package == "sparring" else f" [{entry.plugin.package}]"
        lines.append(f"  {name:{width}}  {entry.summary}{package}")
        if told := [
            f"{key.title()}: {facts[key]}." for key in ("time", "downloads") if key in facts
        ]:
            lines.append(f"  {'':{width}}  {' '.join(told)}")
    for purpose in sorted(
        groups, key=lambda each: (each != "Start here", each.startswith("Paper"), each)
    ):
        click.echo(f"recipes: {purpose}\n" + "\n".join(groups[purpose]))


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[KIND] NAME")
@parameters.plugins
def show(words: tuple[str, ...], plugins: tuple[str, ...]) -> None:
    """Show a component's options or a recipe's text."""
    if len(words) > 2:
        raise click.UsageError("Give a name, or a kind and a name.")
    registry, name = Registry(plugins), words[-1]
    kinds = _kinds(words[0] if len(words) == 2 else None)
    entries = [entry for kind in kinds for entry in registry.entries(kind)]
    matches = [e for e in entries if name in (e.name, f"{e.plugin.package}:{e.name}")]
    if not matches:
        advice = suggest(name, {entry.name for entry in entries})
        raise UsageError("\n".join([f"Nothing is called {name!r}. {advice}", *registry.problems]))
    click.echo("\n\n".join(_describe(entry) for entry in matches))


def _describe(entry: Any) -> str:
    if entry.kind == "recipes":
        return str(entry.value.read_text(encoding="utf-8").rstrip())
    lines = [f"{entry.name}: {KINDS[entry.kind][0]} from {entry.plugin.package}", ""]
    lines.append(inspect.cleandoc(entry.value.__doc__ or ""))
    for heading, schema in (
        ("Options", getattr(entry.value, "Options", None)),
        (f"Any {KINDS[entry.kind][0]} also takes", sparring.PLACEMENTS.get(entry.kind)),
    ):
        if schema is not None and schema.model_fields:
            lines += ["", f"{heading}:", *_options(schema)]
    return "\n".join(lines)


def _options(schema: Any) -> list[str]:
    lines = []
    for name, field in schema.model_fields.items():
        default = field.get_default(call_default_factory=True)
        shown = "(required)" if field.is_required() else json.dumps(sparring.as_data(default))
        lines.append(f"  {name}: {shown}")
        lines += textwrap.wrap(
            field.description or "", 92, initial_indent=" " * 6, subsequent_indent=" " * 6
        )
    return lines
