"""Hands jobs to Dask as the runs that they need become ready."""

import os
import secrets
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, as_completed

import sparring
from sparring_plugins.tools.sweep import worker
from sparring_plugins.tools.sweep.plan import Job


def summary_of(folder: Path) -> dict[str, Any]:
    return sparring.read_summary(folder) or {"status": "missing", "stages": {}}


def unfinished(jobs: Sequence[Job]) -> list[Job]:
    """The runs still to make, and the shared ones that those need."""
    waiting: list[Job] = []
    for job in reversed(jobs):
        shared = job.folder.parent.name == "shared"
        wanted = not shared or any(each.trunk is job for each in waiting)
        if wanted and summary_of(job.folder)["status"] != "finished":
            waiting.insert(0, job)
    return waiting


class Runner:
    def __init__(self, client: Client, plugins: Sequence[str], threads: int, remote: bool) -> None:
        self.client, self.threads, self.remote = client, threads, remote
        self.plugins = [str(Path(each).resolve()) for each in plugins]
        self._sent: dict[str, Any] = {}

    def run(self, jobs: Sequence[Job], done: Callable[[Job, str | None], None]) -> None:
        """Call `done` with each job, and its error if it failed."""
        waiting, running = list(jobs), dict[Any, Job]()
        errors: dict[Path, str | None] = {}
        pending, results = {job.folder for job in jobs}, as_completed(loop=self.client.loop)
        while waiting or running:
            for job in list(waiting):
                needs = [each.folder for each in (job.trunk, job.matches) if each]
                if not (pending - errors.keys()).intersection(needs):
                    waiting.remove(job)
                    if error := next(filter(None, map(errors.get, needs)), None):
                        errors[job.folder] = error
                        done(job, error)
                    else:
                        running[future := self._submit(job)] = job
                        results.add(future)
            if running:
                job = running.pop(future := next(results))
                errors[job.folder] = self._collect(job, future)
                done(job, errors[job.folder])

    def _submit(self, job: Job) -> Any:
        if job.matches:
            searched = summary_of(job.matches.folder)["stages"]
            for name in job.matched_stages:
                job.recipe["stages"][name]["critic_calls"] = max(
                    searched[name].get("population_calls", searched[name]["critic_calls"]), 1
                )
        # Dask would look inside plain arguments for tasks and keys, so they travel in a closure.
        if not self.remote:
            work = partial(
                worker.run_here, job.recipe, job.folder, job.start_from, self.plugins, self.threads
            )
            return self.client.submit(work, pure=False, key=_key(job))
        files = sparring.check(job.recipe, plugins=self.plugins, read=False).files()
        files += [sparring.InputFile(path=Path(each)) for each in self.plugins]
        trunk = (_packed(job.trunk.folder), job.trunk.last_stage) if job.trunk else None
        begun = _packed(job.folder) if (job.folder / "summary.json").exists() else None
        send = partial(
            worker.run_elsewhere,
            job.recipe,
            job.folder.name,
            plugins=self.plugins,
            trunk=trunk,
            begun=begun,
            threads=self.threads,
        )
        return self.client.submit(
            send, {str(f.path): self._send(f) for f in files}, pure=False, key=_key(job)
        )

    def _send(self, file: "sparring.InputFile") -> Any:
        """Once for all runs. As a task, unlike scattered data, it outlives a worker."""
        if str(file.path) not in self._sent:
            location, matches = file.location(), file.matches()
            root = Path(os.path.commonpath([location.parent, *(each.parent for each in matches)]))
            parcel = (location.relative_to(root).as_posix(), worker.pack(root, matches))
            self._sent[str(file.path)] = self.client.submit(partial(tuple, parcel), pure=False)
        return self._sent[str(file.path)]

    def _collect(self, job: Job, future: Any) -> str | None:
        try:
            outcome: worker.Outcome = future.result()
        except Exception as error:  # its workers kept dying, or lack sparring
            return f"{type(error).__name__}: {error}"
        finally:
            future.release()
        if outcome.folder is not None:
            draft = job.folder.with_name(f".{job.folder.name}")
            shutil.rmtree(draft, ignore_errors=True)
            worker.rehome(worker.unpack(outcome.folder, draft), job.recipe, self.plugins)
            shutil.rmtree(job.folder, ignore_errors=True)
            draft.rename(job.folder)
        return outcome.error


def _packed(folder: Path) -> bytes:
    return worker.pack(folder, [folder])


def _key(job: Job) -> str:
    return f"{job.folder.name}-{secrets.token_hex(4)}"
