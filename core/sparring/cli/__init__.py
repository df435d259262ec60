"""The `sparring` command. Its modules import the heavy parts only inside a command."""

import io
import sys
from typing import Any

import click

from sparring.cli import run
from sparring.cli.terminal import printable
from sparring.errors import SparringError
from sparring.recipes.registry import Registry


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

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has the local code page
            sys.stdout.reconfigure(encoding="utf-8")
        try:
            return super().invoke(ctx)
        except SparringError as error:
            lines = map(printable, str(error).split("\n"))
            click.echo("Error: " + "\n".join(lines), err=True)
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
