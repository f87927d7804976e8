"""The `storecast` command. Each module here holds commands, and imports the library only when one runs."""

from importlib import import_module
from typing import Any

import click

import storecast.tasks  # noqa: F401  It lets an address name a Prefect block.
from storecast.errors import InputError, RunError

# Command name: its module in this package, which defines it as `<name>_command`.
COMMANDS = {
    "demo": "demo",
    "init": "init",
    "check": "check",
    "templates": "templates",
    "profile": "pages",
    "forecast": "forecast",
    "backtest": "backtest",
    "tune": "tune",
    "chart": "pages",
    "explain": "explain",
    "compare": "compare",
    "export": "export",
    "serve": "serve",
    "deploy": "deploy",
    "runs": "runs",
    "rollback": "runs",
    "publish": "runs",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{COMMANDS[name]}"), f"{name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, RunError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)


@click.group(cls=_Commands)
@click.version_option(package_name="storecast")
def main() -> None:
    """Sales forecasts for retail chains."""
