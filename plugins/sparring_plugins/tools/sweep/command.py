"""`sparring sweep`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

import sparring

if TYPE_CHECKING:
    from sparring_plugins.tools.sweep.plan import Job

MARKER = ".sweep"
HEADLINES = ("oracle_nll", "nll", "bleu_4", "self_bleu_4", "reconstruction_accuracy", "fitness")


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="RECIPE... [KEY=A,B]...")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The sweep's folder. Use it again to continue.",
)
@click.option(
    "--seeds",
    type=click.IntRange(min=1),
    default=3,
    show_default=True,
    help="Runs of each setting, counting up from the recipe's seed.",
)
@click.option(
    "--controls", is_flag=True, help="Add constant, shuffled or best-of-N runs, as they suit."
)
@sparring.parameters.data
@click.option(
    "--workers", type=click.IntRange(min=1), help="Local workers. [default: one per core]"
)
@click.option(
    "--threads",
    type=click.IntRange(min=1),
    help="For each run. [default: a share of the cores; 1 on a cluster]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@sparring.parameters.plugins
def sweep(
    words: tuple[str, ...],
    out: Path,
    seeds: int,
    controls: bool,
    data: str | None,
    workers: int | None,
    threads: int | None,
    scheduler: str | None,
    plugins: tuple[str, ...],
) -> None:
    """Run a grid of settings over several seeds, and give means with intervals."""
    from filelock import FileLock, Timeout

    from sparring_plugins.tools.sweep import cluster, runner
    from sparring_plugins.tools.sweep.grid import Grid
    from sparring_plugins.tools.sweep.plan import plan
    from sparring_plugins.tools.sweep.results import Results

    if out.exists() and any(out.iterdir()) and not (out / MARKER).exists():
        raise sparring.UsageError(
            f"{out} holds other files and is not a sweep. Choose another --out."
        )
    grid, errors = Grid(data, plugins), dict[str, str]()
    points = grid.points(words, seeds, controls)
    problems = list(dict.fromkeys(point.problem for point in points if point.problem))
    if not any(point.recipe for point in points):
        raise sparring.UsageError("\n".join(problems))
    for problem in problems:
        _say(f"Left out: {problem}")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARKER).touch()

    def done(job: "Job", error: str | None) -> None:
        errors.update({job.folder.name: error} if error else {})
        left.remove(job.folder)
        _say(f"[{len(jobs) - len(left)}/{len(jobs)}] {job.folder.name}: {error or 'finished'}")

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with FileLock(out / ".lock", timeout=0):
            jobs = runner.unfinished(plan(points, grid, out.resolve()))
            left = {job.folder for job in jobs}
            count, share = cluster.share_cores(len(jobs), workers)
            _say(f"{len(jobs)} run(s) to make or resume.")
            if jobs:
                with cluster.connect(scheduler, count, out.resolve()) as client:
                    each = threads or (1 if scheduler else share)
                    runner.Runner(client, plugins, each, remote=bool(scheduler)).run(jobs, done)
            results = Results(points, out, errors)
            results.write()
    except Timeout:
        raise sparring.UsageError(f"Another sweep is writing to {out}.") from None
    except KeyboardInterrupt:
        _say("The sweep stopped. Run the same command to continue it.")
        raise
    finally:
        signal.signal(signal.SIGTERM, before)

    header, rows = results.table(HEADLINES)
    widths = [
        max(len(sparring.printable(row[i])) for row in (header, *rows)) for i in range(len(header))
    ]
    for row in (header, *rows):
        click.echo(
            "  ".join(
                sparring.printable(c).ljust(w) for c, w in zip(row, widths, strict=True)
            ).rstrip()
        )
    click.echo("\n".join(["", *map(sparring.printable, results.verdict())]))
    click.echo(f"\nEvery metric: {out / 'results.csv'}\nReport: {out / 'report.html'}")
    if results.failures:
        raise sparring.RunError("\n".join(["These runs failed:", *results.failures]))


def _say(line: str) -> None:
    click.echo(sparring.printable(line), err=True)
