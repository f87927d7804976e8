"""Carrying out orders from the command line, and telling what came of them."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import polars as pl

    from storecast.config import Config
    from storecast.runs.order import Order
    from storecast.runs.steps import Outcome


@contextmanager
def running(stopped: int = 1) -> Iterator[None]:
    """Set this process up for fitting: progress on stderr, one native thread, and on Ctrl-C a prompt exit `stopped`."""
    from storecast.config.service import ONE_NATIVE_THREAD

    os.environ.update(ONE_NATIVE_THREAD)
    library, handler = logging.getLogger("storecast"), logging.StreamHandler()
    library.setLevel(logging.INFO)
    library.addHandler(handler)
    library.propagate = False
    terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        click.echo("Stopped. Finished fits are kept, so the next run goes on from here.", err=True)
        sys.stdout.flush()
        os._exit(stopped)  # A normal exit would wait for the threads that are in the middle of a fit.
    finally:
        signal.signal(signal.SIGTERM, terminate)
        library.removeHandler(handler)
        library.propagate = True


@contextmanager
def started_prefect(config: "Config") -> Iterator[None]:
    # A failure is told once, in a sentence; Prefect would add a traceback for each task and flow.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    click.echo("Starting Prefect.", err=True)
    from storecast.deployments.server import any_server

    with any_server(config.run.scheduler):
        yield


def execute(*orders: "Order", no_prefect: bool) -> None:
    """All inputs are read before Prefect starts, so that bad input does not wait for it."""
    from storecast.runs.order import read
    from storecast.runs.steps import run_plainly

    runs = [read(order) for order in orders]
    if no_prefect:
        outcomes = [run_plainly(run) for run in runs]
    else:
        with started_prefect(orders[0].config):
            from storecast.flows.run import run_as_flow

            outcomes = [run_as_flow(run) for run in runs]
    for outcome in outcomes:
        _tell_findings(outcome)
    for outcome in outcomes:
        _tell_files(outcome)


def _tell_findings(outcome: "Outcome") -> None:
    for warning in outcome.manifest.warnings:
        click.echo(f"Note: {warning}")
    if "checks" in outcome.tables:
        for name, passed, detail in outcome.tables["checks"].iter_rows():
            click.echo(f"Check of {name}: {'passed' if passed else 'FAILED'}. {detail}")
    if "leaderboard" in outcome.tables:
        board, metric = outcome.tables["leaderboard"], outcome.manifest.config["forecast"]["metric"]
        shown = dict.fromkeys(["model", metric, "wape", "bias", "coverage", "seconds"])
        click.echo(f"\nLeaderboard, by {metric} (the mean over folds)")
        echo_table(board.select(name for name in shown if name in board.columns))


def _tell_files(outcome: "Outcome") -> None:
    from storecast.runs.folder import LINKS

    manifest = outcome.manifest
    standing = f"saved but not published, as {outcome.withheld}" if outcome.withheld else "published"
    click.echo(
        f"\nThe {manifest.kind} as of {manifest.as_of} is {standing} "
        f"({manifest.jobs['fitted']} jobs fitted, {manifest.jobs['reused']} reused)."
    )
    folder = outcome.path if outcome.withheld else outcome.path.parents[1] / LINKS[manifest.kind]
    for name in ("forecasts.parquet", "scores.parquet", "report.html"):
        if (outcome.path / name).exists():
            click.echo(f"  {folder / name}")
    if outcome.withheld and not manifest.trial:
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
