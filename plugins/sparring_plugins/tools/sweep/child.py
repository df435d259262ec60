"""A process that makes runs for a Dask worker, one after another.

A run seeds the global random generators, which DEAP and dropout use. Dask's own threads draw from
them too, so a run inside the worker itself would not repeat.
"""

import json
import os
import queue
import shutil
import subprocess
import sys
import threading
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import sparring

_OWN = threading.local()
"""Each of a worker's threads keeps one child, so that torch is imported once."""


def ask(request: Mapping[str, Any]) -> str | None:
    """Have this thread's child make or resume a run. Return the error, if it failed."""
    child: Any = getattr(_OWN, "child", None)
    if child is None or child.poll() is not None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-P", "-m", __name__]
        _OWN.child = child = subprocess.Popen(command, start_new_session=True, **pipes)
    print(json.dumps(request), file=child.stdin, flush=True)
    answer = child.stdout.readline()
    error: str | None = (
        json.loads(answer) if answer else f"Its process died, with status {child.wait()}."
    )
    return error


def _make(
    recipe: Any, folder: str, start_from: str | None, plugins: list[str], threads: int
) -> str | None:
    import torch

    torch.set_num_threads(threads)
    try:
        if not sparring.read_summary(Path(folder)):
            shutil.rmtree(folder, ignore_errors=True)  # killed while it was being created
        sparring.run(recipe, out=folder, start_from=start_from, plugins=plugins, or_resume=True)
    except sparring.SparringError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def _serve() -> None:
    # On Windows, loading numpy's libraries never ends while another thread waits on stdin.
    for library in ("numpy", "torch", "scipy.linalg", "scipy.stats", "sklearn.cluster", "pyarrow"):
        import_module(library)
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(1)  # the worker is gone, however it ended

    threading.Thread(target=listen, daemon=True).start()
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a plugin prints must not pass for an answer
    while True:
        print(json.dumps(_make(**json.loads(requests.get()))), file=answers, flush=True)


if __name__ == "__main__":
    _serve()
