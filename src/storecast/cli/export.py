"""`storecast export`: an output table for a spreadsheet or another system."""

from pathlib import Path

import click

from storecast.cli import options


@click.command("export")
@options.config_argument
@click.argument("table")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--raw", is_flag=True, help="CSV for a program: text exactly as written, even if it starts with =."
)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def export_command(config: Path, table: str, file: Path, raw: bool, force: bool) -> None:
    """Write an output table to FILE, as CSV or xlsx.

    TABLE is a name such as forecasts, orders or backtest/scores; plan, for the planner's workbook; or submission,
    for a Kaggle file.
    """
    settings = options.configured(config)
    from storecast.output.export.table import export

    click.echo(f"{file}: {export(settings, table, file, raw=raw, force=force):,} rows")
