"""Prints the component reference. `make reference` puts it in docs/reference.md."""

import inspect
import json

import sparring
from sparring import KINDS, PLACEMENTS, Settings


def table(options):
    rows = []
    for name, field in options.model_fields.items():
        default = sparring.as_data(field.get_default(call_default_factory=True))
        shown = "required" if field.is_required() else f"`{json.dumps(default)}`"
        rows.append(f"| `{name}` | {shown} | {' '.join((field.description or '').split())} |")
    return ["\n".join(["| Option | Default | Meaning |", "|---|---|---|", *rows])] if rows else []


def reference():
    registry = sparring.Registry()
    parts = ["# Component reference", "Generated from the options by `make reference`."]
    parts += [
        "## The top level of a recipe",
        *table(Settings),
        "Under `evaluation`:",
        *table(Settings.model_fields["evaluation"].annotation),
    ]
    for kind, (noun, base) in KINDS.items():
        entries = [each for each in registry.entries(kind) if each.plugin.package == "sparring"]
        if kind == "recipes":
            parts += [
                "## Recipes",
                "\n".join(f"- `{each.name}`: {each.summary}" for each in entries),
            ]
        elif base:
            parts.append(f"## {kind.capitalize()}")
            parts += (
                [f"Any {noun} also takes:", *table(PLACEMENTS[kind])] if kind in PLACEMENTS else []
            )
            for each in entries:
                parts += [
                    f"### {noun} `{each.name}`",
                    inspect.cleandoc(each.value.__doc__),
                    *table(each.value.Options),
                ]
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(reference())
