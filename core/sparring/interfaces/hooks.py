"""The hooks through which plugins register what they offer, each by name."""

import pluggy

hookspec = pluggy.HookspecMarker("sparring")
hookimpl = pluggy.HookimplMarker("sparring")
"""Marks a plugin's function `sparring_<kind>`, which returns what it offers by name."""

KINDS = {
    "data": ("data source", "sparring:DataSource"),
    "tokenizers": ("tokenizer", "sparring:Tokenizer"),
    "generators": ("generator", "sparring:Generator"),
    "wrappers": ("wrapper", "sparring.kit:GeneratorWrapper"),
    "critics": ("critic", "sparring:Critic"),
    "fitness": ("fitness", "sparring:Fitness"),
    "strategies": ("strategy", "sparring:Strategy"),
    "operators": ("operator", "sparring:Operator"),
    "metrics": ("metric", "sparring:Metric"),
    "observers": ("observer", "sparring:Observer"),
    "recipes": ("recipe", None),
    "commands": ("command", None),
}
"""For each hook `sparring_<kind>`: the word for one entry, and its base class if it has one."""

Hooks = type("Hooks", (), {f"sparring_{kind}": hookspec(lambda self: {}) for kind in KINDS})
