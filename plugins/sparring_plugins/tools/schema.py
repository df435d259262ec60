"""`sparring schema`."""

import json

import click

import sparring


@click.command()
@sparring.parameters.plugins
def schema(plugins: tuple[str, ...]) -> None:
    """Print a JSON Schema of recipes, with every installed component, for editors."""
    from sparring_plugins.tools.json_schema import json_schema

    click.echo(json.dumps(json_schema(sparring.Registry(plugins)), indent=2))
