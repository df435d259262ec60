"""What a Dask worker does: one run, in the sweep's own folder or in a copy that it sends back."""

import io
import json
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sparring
from sparring_plugins.tools.sweep import child


@dataclass(frozen=True)
class Outcome:
    error: str | None
    folder: bytes | None = None
    """The run folder as a zip, if it was made elsewhere."""


def run_here(
    recipe: Mapping[str, Any],
    folder: Path,
    start_from: str | None,
    plugins: Sequence[str],
    threads: int,
) -> Outcome:
    request: dict[str, Any] = {"recipe": recipe, "folder": str(folder), "start_from": start_from}
    return Outcome(child.ask(request | {"plugins": list(plugins), "threads": threads}))


def run_elsewhere(
    recipe: Mapping[str, Any],
    name: str,
    files: Mapping[str, tuple[str, bytes]],
    plugins: Sequence[str],
    trunk: tuple[bytes, str] | None,
    begun: bytes | None,
    threads: int,
) -> Outcome:
    """`files` maps each of the driver's paths to its place inside a zip, and that zip."""
    from distributed import get_worker

    with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as scratch:
        moved = {}
        for number, (path, (place, content)) in enumerate(files.items()):
            moved[path] = str(unpack(content, Path(scratch, "files", str(number))) / place)
        recipe, plugins = _with_paths(recipe, moved), [moved[each] for each in plugins]
        folder = Path(scratch, "runs", name)
        if begun is not None:
            rehome(unpack(begun, folder), recipe, plugins)
        start_from = trunk and f"{unpack(trunk[0], Path(scratch, 'trunk'))}:{trunk[1]}"
        error = run_here(recipe, folder, start_from, plugins, threads).error
        return Outcome(
            error, pack(folder, [folder]) if (folder / "summary.json").exists() else None
        )


def rehome(folder: Path, recipe: Mapping[str, Any], plugins: Sequence[str]) -> None:
    """Make a run folder that came from another machine name this one's files."""
    sparring.write_file(
        folder / "recipe.yaml", sparring.check(recipe, plugins=plugins, read=False).as_yaml()
    )
    summary = sparring.read_summary(folder)
    summary["from"] = None
    here = {Path(each).stem: each for each in plugins}
    for plugin in summary["plugins"]:
        plugin["file"] = plugin["file"] and here.get(plugin["package"], plugin["file"])
    sparring.write_file(folder / "summary.json", json.dumps(summary, indent=2) + "\n")


def pack(root: Path, paths: Iterable[Path]) -> bytes:
    """A zip of files and folders, named from `root`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", strict_timestamps=False) as archive:
        for path in paths:
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                archive.write(file, file.relative_to(root))
    return buffer.getvalue()


def unpack(content: bytes, folder: Path) -> Path:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(folder)
    return folder


def _with_paths(value: Any, moved: Mapping[str, str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_paths(item, moved) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_paths(item, moved) for item in value]
    return moved.get(value, value) if isinstance(value, str) else value
