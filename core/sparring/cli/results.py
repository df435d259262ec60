"""What a finished run prints: the verdict in brief, some texts, a few figures, what comes next."""

import io
import shlex
from collections.abc import Mapping
from typing import Any

import click
from rich.console import Console
from rich.table import Table

from sparring.runs.run import REAL, Run, plugin_flags
from sparring.runs.terminal import printable

TEXTS_SHOWN = 3
LONGEST_TEXT_SHOWN, LONGEST_PROMPT_SHOWN = 200, 90
STAGES_SHOWN = 6


def print_results(run: Run) -> None:
    summary = run.summary
    # The best stage that trained the generator, and the last that searched.
    last = {each["searched"]: name for name, each in summary["stages"].items()}
    best = summary.get("best_stage")
    click.echo()
    for sentence in summary.get("brief", summary.get("verdict", [])):
        click.echo(printable(sentence))
    for searched, name in (last | ({False: best} if best else {})).items():
        _print_texts(run, name, searched)
    _print_figures(run)
    _print_costs(summary)
    if (page := run.path / "report.html").exists():
        click.echo(f"\nThe whole verdict and every figure: {page}")
    command = (
        f"sparring sample {shlex.quote(str(run.path))} {plugin_flags(summary['plugins'])}".strip()
    )
    if True in last:
        click.echo(f"More winners: {command} --best")
    command += f" --stage {best}" if best and best != last[False] else ""
    click.echo(f"More texts: {command}\nRun folder: {run.path}")


def _print_texts(run: Run, stage: str, searched: bool) -> None:
    click.echo(f"\n{'Best texts of' if searched else 'Unpicked samples after'} {stage}:")
    records = [each for each in run.samples(stage) if not searched or each["fitness"] is not None]
    if not records:
        click.echo("  None: every text was unscorable, or outside a critic's limit.")
    for record in records[:TEXTS_SHOWN]:
        text = printable(record["text"])
        if prompt := record.get("prompt"):
            ending = prompt[-LONGEST_PROMPT_SHOWN:]
            click.echo(f"  To: {'' if ending == prompt else '[...] '}{printable(ending)}")
            text = f"  {text}"
        click.echo(
            f"  {text[:LONGEST_TEXT_SHOWN]}{' [...]' if len(text) > LONGEST_TEXT_SHOWN else ''}"
        )


def _print_figures(run: Run) -> None:
    figures, stages = run.table(), list(run.summary["stages"])
    shown = run.summary.get("key_figures") or {name: "" for name in figures if "test/" not in name}
    names = [stages[0], *stages[1:][1 - STAGES_SHOWN :]]
    names += [REAL] if any(REAL in figures[name] for name in shown) else []
    table = Table("", box=None, pad_edge=False)
    for name in names:
        table.add_column(name, justify="right")
    table.add_column()
    for metric, meaning in shown.items():
        values = ("-" if v is None else f"{v:.3f}" for v in map(figures[metric].get, names))
        table.add_row(printable(metric), *values, meaning)
    if shown:
        Console(
            file=(drawn := io.StringIO()), markup=False, emoji=False, width=200, color_system=None
        ).print(table)
        click.echo("\n".join(["", *map(str.rstrip, drawn.getvalue().splitlines())]))


def _print_costs(summary: Mapping[str, Any]) -> None:
    lines = []
    for name, critic in summary["critics"].items():
        calls = critic.get("calls", {})
        purposes = ", ".join(f"{count:,} for {purpose}" for purpose, count in calls.items())
        sent = f" was sent {sum(calls.values()):,} texts ({purposes})." if calls else ":"
        lines.append(f"The critic {name}{sent} {critic.get('note', '')}".strip())
    for name, counts in summary.get("usage", {}).items():
        spent = ", ".join(f"{count:,} {what.replace('_', ' ')}" for what, count in counts.items())
        lines.append(f"Used by {name}: {spent}.")
    for line in ["", *lines] if lines else []:
        click.echo(printable(line))
