"""sparring's shipped recipes: every YAML file in this folder."""

from pathlib import Path

import sparring


@sparring.hookimpl
def sparring_recipes() -> dict[str, Path]:
    return {path.stem: path for path in Path(__file__).parent.glob("*.yaml")}
