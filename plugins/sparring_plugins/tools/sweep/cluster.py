"""Starts local Dask workers, or connects to the user's."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import dask
from dask.system import cpu_count
from distributed import Client, LocalCluster

import sparring

SECONDS_TO_CONNECT = 15
LOOPBACK = "127.0.0.1"


def share_cores(jobs: int, workers: int | None) -> tuple[int, int]:
    """Workers, and threads for each. Dask's count of cores heeds affinity and container quotas."""
    cores = int(cpu_count())
    workers = max(min(workers or cores, jobs), 1)
    return workers, max(cores // workers, 1)


@contextmanager
def connect(scheduler: str | None, workers: int, scratch: Path) -> Iterator[Client]:
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph|.*bokeh")
        if scheduler is not None:
            try:
                client = Client(scheduler, timeout=SECONDS_TO_CONNECT, set_as_default=False)
            except (OSError, ValueError) as error:
                raise sparring.UsageError(
                    f"No Dask scheduler answers at {scheduler}: {error}"
                ) from error
        else:
            folder = stack.enter_context(
                TemporaryDirectory(prefix=".dask-", dir=scratch, ignore_cleanup_errors=True)
            )
            # By default Dask has freed memory given back at once, which slows torch a great deal.
            settings = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}
            stack.enter_context(
                dask.config.set(
                    settings
                    | {"temporary-directory": folder, "distributed.worker.profile.enabled": False}
                )
            )
            # With any other host, or with threads for workers, Dask looks up a public route.
            cluster = LocalCluster(
                host=LOOPBACK,
                processes=True,
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=0,
                dashboard_address=f"{LOOPBACK}:0",
                worker_dashboard_address=f"{LOOPBACK}:0",
                silence_logs=logging.CRITICAL,
            )
            client = Client(stack.enter_context(cluster), set_as_default=False)
        stack.callback(client.close)
        yield client
