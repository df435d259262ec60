"""A JSON Schema of recipes, for editors to complete and check them with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from sparring import KINDS, PLACEMENTS, Options, Part, Registry, Settings, as_data

Schema = dict[str, Any]
NULL = {"type": "null"}


def json_schema(registry: Registry) -> Schema:
    """Nothing is required, since a recipe may inherit it. `sparring check` is the full test."""
    definitions = {kind: _choice(kind, registry) for kind, (_, base) in KINDS.items() if base}
    loop = _object(
        {
            "repeat": {"type": "integer", "minimum": 1},
            "stages": _ref("stages"),
            "after": {"type": "string"},
        }
    )
    definitions["stages"] = {
        "type": "object",
        "additionalProperties": {"anyOf": [_ref("strategies"), loop, NULL]},
    }
    own: dict[str, Schema] = {
        "extends": {
            "type": "string",
            "description": "A recipe's name or a path.",
            "examples": list(registry.names("recipes")),
        },
        "critics": {
            "type": ["object", "null"],
            "additionalProperties": {"anyOf": [_ref("critics"), NULL]},
        },
        "stages": _ref("stages"),
    }
    top = _object(_properties(Settings) | own)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "sparring recipe",
        **top,
        "$defs": definitions,
    }


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _object(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(properties), "additionalProperties": False}


def _choice(kind: str, registry: Registry) -> Schema:
    entries = registry.names(kind)
    names = {
        "oneOf": [{"const": name, "description": entry.summary} for name, entry in entries.items()]
    }
    placed = _properties(PLACEMENTS[kind]) if kind in PLACEMENTS else {}
    if kind == "generators":
        placed |= {name: _nested(e.value.Options) for name, e in registry.names("wrappers").items()}
    cases = [
        {
            "if": {"properties": {"use": {"const": name}}, "required": ["use"]},
            "then": _object({"use": {}} | placed | _properties(entry.value.Options)),
        }
        for name, entry in entries.items()
    ]
    return {
        "anyOf": [names, {"type": "object", "properties": {"use": names} | placed, "allOf": cases}]
    }


def _properties(schema: type[Options]) -> dict[str, Schema]:
    properties = {}
    for name, field in schema.model_fields.items():
        notes = {"description": field.description} if field.description else {}
        default = (
            {}
            if field.is_required()
            else {"default": as_data(field.get_default(call_default_factory=True))}
        )
        properties[name] = _field(field) | notes | default
    return properties


def _nested(schema: type[Options]) -> Schema:
    short = [{"type": ["string", "number"]}] if schema.shorthand else []
    return {"anyOf": [_object(_properties(schema)), *short, NULL]}


def _field(field: FieldInfo) -> Schema:
    members = (field.annotation, *get_args(field.annotation))
    if part := next((each for each in field.metadata if isinstance(each, Part)), None):
        many = [{"type": "array", "items": _ref(part.kind)}] * any(
            get_origin(m) is list for m in members
        )
        return {"anyOf": [_ref(part.kind), *many, NULL]}
    for member in members:
        if isinstance(member, type) and issubclass(member, Options):
            return _nested(member)
    annotation: Any = str if field.annotation is Path else field.annotation
    found = TypeAdapter(Annotated[annotation, *field.metadata, None]).json_schema()
    # A recipe may give a name that is a number, such as the group 1, without quotes.
    texts = [{"type": "number"}] * (str in members) + [{"type": "string"}] * (
        annotation == list[str]
    )
    return {} if "$defs" in found else {"anyOf": [found, *texts]} if texts else found
