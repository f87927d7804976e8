"""`storecast compare`: what each of several promotion plans would sell."""

from pathlib import Path

import click

from storecast.cli import options
from storecast.cli.pages import echo_parts, output_option, save_page
from storecast.cli.running import running


@click.command("compare")
@options.config_argument
@click.argument("plans", nargs=-1, required=True, metavar="PROMOTIONS...")
@options.horizon_option
@options.workers_option
@output_option("compare.html")
def compare_command(
    config: Path, plans: tuple[str, ...], horizon: int | None, workers: int | None, output: Path | None
) -> None:
    """Compare promotions files: each one's units and revenue against no promotion. Nothing is published.

    For example: storecast compare storecast.toml a.xlsx b.xlsx
    """
    with running():
        settings = options.configured(config, workers=workers, horizon=horizon)
        from storecast.report.comparison import comparison_notes, comparison_page, comparison_tables
        from storecast.runs.scenarios import compare

        comparison = compare(settings, plans)
    for titled in comparison_tables(comparison).items():
        echo_parts(titled)
    echo_parts(comparison_notes(comparison))
    save_page(comparison_page(settings, comparison), output or settings.output.folder / "compare.html")
