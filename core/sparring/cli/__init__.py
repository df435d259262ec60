"""The `sparring` command. Its modules import the heavy parts only inside a command."""

import io
import os
import sys
from typing import Any

import click

from sparring.cli import run
from sparring.errors import SparringError, explained
from sparring.recipes.registry import Registry
from sparring.runs.terminal import printable


class Commands(click.Group):
    """The commands that run a recipe, and those that installed plugins add."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list({**self.commands, **self._added(ctx)})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name) or self._added(ctx).get(cmd_name)

    def _added(self, ctx: click.Context) -> dict[str, click.Command]:
        if __name__ not in ctx.meta:
            ctx.meta[__name__] = Registry().names("commands")
        return {name: entry.value for name, entry in ctx.meta[__name__].items()}

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows click would expand 'shards/*' itself, quoted or not.
        return super().main(*args, **options, windows_expand_args=False)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has the local code page
            sys.stdout.reconfigure(encoding="utf-8")
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except (BrokenPipeError, click.exceptions.Exit, click.Abort):
            raise  # click ends quietly on these
        except (SparringError, OSError, MemoryError, RuntimeError) as cause:
            error = explained(cause, "This command")
            click.echo("Error: " + "\n".join(map(printable, str(error).split("\n"))), err=True)
            try:
                sys.stdout.flush()
            except OSError:  # a full disk would fail again when Python flushes at exit
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(error.exit_status)
        except KeyboardInterrupt as stop:
            ctx.exit(getattr(stop, "exit_status", 130))


@click.group(
    cls=Commands,
    commands=[run.run, run.resume],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="sparring")
def main() -> None:
    """Adversarial and evolutionary text generation. Start with: sparring run quickstart"""
