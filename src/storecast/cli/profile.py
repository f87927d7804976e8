"""`storecast profile`: a page on what the sales look like."""

from pathlib import Path

import click

from storecast.cli import options
from storecast.cli.chart import output_option, save_page


@click.command("profile")
@options.config_argument
@output_option("profile.html")
def profile_command(config: Path, output: Path | None) -> None:
    """Write a page that explores the sales: gaps, outliers, seasons and flags."""
    settings = options.configured(config)

    from storecast.ingest.load import load_dataset
    from storecast.report.profile.page import profile_page

    save_page(
        profile_page(settings, load_dataset(settings.data)),
        output or settings.output.folder / "profile.html",
    )
