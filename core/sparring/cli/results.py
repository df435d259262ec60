"""What a finished run prints: some texts, the metrics of each stage, and where it is."""

import shlex

import click
from rich import box
from rich.console import Console
from rich.table import Table

from sparring.cli.terminal import printable
from sparring.runs.run import REAL, Run, plugin_flags

TEXTS_SHOWN = 5
LONGEST_TEXT_SHOWN = 400
LONGEST_PROMPT_SHOWN = 200
STAGES_IN_A_TABLE = 5


def print_results(run: Run) -> None:
    summary = run.summary
    stages = summary["stages"]
    # The best stage that trained the generator, and the last that searched.
    last = {each["searched"]: name for name, each in stages.items()}
    best = summary.get("best_stage")
    for searched, name in (last | ({False: best} if best else {})).items():
        click.echo(f"\n{'Best texts of' if searched else 'Unpicked samples after'} {name}:")
        records = [e for e in run.samples(name) if not searched or e["fitness"] is not None]
        if not records:
            click.echo("  None: every text was unscorable, or outside a critic's limit.")
        for record in records[:TEXTS_SHOWN]:
            text = printable(record["text"])
            if prompt := record.get("prompt"):
                ending = prompt[-LONGEST_PROMPT_SHOWN:]
                click.echo(f"  To: {'' if ending == prompt else '[...] '}{printable(ending)}")
                text = f"  {text}"
            cut = len(text) > LONGEST_TEXT_SHOWN
            click.echo(f"  {text[:LONGEST_TEXT_SHOWN]}{' [...]' if cut else ''}")

    click.echo()
    for name, critic in summary["critics"].items():
        calls = critic.get("calls", {})
        purposes = ", ".join(f"{count:,} {purpose}" for purpose, count in calls.items())
        sent = f" was sent {sum(calls.values()):,} texts ({purposes})." if calls else ":"
        click.echo(printable(f"The critic {name}{sent} {critic.get('note', '')}".strip()))

    for name, counts in summary.get("usage", {}).items():
        spent = ", ".join(f"{count:,} {what.replace('_', ' ')}" for what, count in counts.items())
        click.echo(printable(f"Used by {name}: {spent}."))

    figures = run.table()
    names = [*stages, *([REAL] if any(REAL in row for row in figures.values()) else [])]
    for start in range(0, len(names), STAGES_IN_A_TABLE):
        shown = {name: stages.get(name, {}) for name in names[start : start + STAGES_IN_A_TABLE]}
        table = Table("", box=box.SIMPLE_HEAD)
        for name in shown:
            table.add_column(name, justify="right")
        for metric, row in figures.items():
            if not metric.startswith(("test/", "train_")) and row.keys() & shown.keys():
                values = map(row.get, shown)
                table.add_row(
                    printable(metric), *("-" if v is None else f"{v:.3f}" for v in values)
                )
        table.add_section()
        for key in ("texts", "critic_calls", "seconds"):
            table.add_row(key, *(f"{each[key]:,.0f}" if each else "" for each in shown.values()))
        Console(markup=False, emoji=False, highlight=False).print(table)

    if sizes := {
        e["set_size"] for e in stages.values() if e.get("set_size", e["texts"]) < e["texts"]
    }:
        click.echo(
            f"So that stages compare, variety is measured in sets of {min(sizes):,} texts.\n"
        )
    for sentence in summary.get("verdict", []):
        click.echo(printable(sentence))
    if (page := run.path / "report.html").exists():
        click.echo(f"\nReport: {page}")
    command = f"sparring sample {shlex.quote(str(run.path))} {plugin_flags(summary['plugins'])}"
    command = command.strip() + (f" --stage {best}" if best and best != last[False] else "")
    click.echo(f"More texts: {command}\nRun folder: {run.path}")
