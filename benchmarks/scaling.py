"""Time and peak memory at ten times the size, each in a process of its own."""

import multiprocessing
import resource
import sys

from benchmarks import search, seqgan
from benchmarks.clock import header, row, seconds


def rollouts(count):
    setting = seqgan.published_sizes()
    return seconds(lambda: seqgan.rewards(setting, count), repeats=1)


def population(size):
    return search.evolve(size)[0]


def measured(work, size):
    taken = work(size)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return taken, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def report():
    header("Work", "Size", "Time", "Peak memory")
    # A child inherits its parent's peak, so these come from a fresh server process.
    context = multiprocessing.get_context("forkserver")
    for name, work, size in (
        ("Rewards, by rollouts", rollouts, 16),
        ("A whole run, by texts in the corpus", search.train, 10_000),
        ("Genetic search, by population", population, 200),
    ):
        for each in (size, 10 * size):
            with context.Pool(1) as pool:
                taken, peak = pool.apply(measured, (work, each))
            row(name, f"{each:,}", f"{taken:.1f} s", f"{peak:.2f} GB")
