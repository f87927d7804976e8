"""What a run came to, on the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import polars as pl

    from storecast.runs.steps import Publication


def print_runs(publications: Sequence["Publication"]) -> None:
    """The paths come last, where they stay on the screen."""
    for publication in publications:
        _print_findings(publication)
    for publication in publications:
        _print_files(publication)


def _print_findings(publication: "Publication") -> None:
    for warning in publication.manifest.warnings:
        click.echo(f"Note: {warning}")
    for name, passed, detail in publication.tables["checks"].iter_rows():
        click.echo(f"Check of {name}: {'passed' if passed else 'FAILED'}. {detail}")
    if "leaderboard" in publication.tables:
        board, metric = publication.tables["leaderboard"], publication.manifest.config["forecast"]["metric"]
        shown = dict.fromkeys(["model", metric, "wape", "bias", "coverage", "seconds"])
        click.echo(f"\nLeaderboard, by {metric} (the mean over folds)")
        echo_table(board.select(name for name in shown if name in board.columns))


def _print_files(publication: "Publication") -> None:
    from storecast.output.folder import LINKS

    manifest = publication.manifest
    status = f"saved but not published, as {publication.withheld}" if publication.withheld else "published"
    click.echo(
        f"\nThe {manifest.kind} as of {manifest.as_of} is {status} "
        f"({manifest.jobs['fitted']} jobs fitted, {manifest.jobs['reused']} reused)."
    )
    folder = publication.path if publication.withheld else publication.path.parents[1] / LINKS[manifest.kind]
    for name in ("forecasts.parquet", "scores.parquet", "report.html"):
        if (publication.path / name).exists():
            click.echo(f"  {folder / name}")
    if publication.withheld and not (manifest.trial or manifest.refused):
        click.echo(f"To publish it all the same: storecast rollback CONFIG {manifest.name}")


def echo_table(table: "pl.DataFrame") -> None:
    """Plain aligned columns, never cut to the terminal's width, so that a name can be copied from them."""
    import polars as pl

    with pl.Config(
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_cell_numeric_alignment="RIGHT",
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=1000,
        float_precision=4,
    ):
        click.echo(table)
