"""A published run's tables, sent on to a database or to S3."""

import logging
from pathlib import Path

import polars as pl

from storecast.config.address import BUCKET
from storecast.config.publish import PublishConfig
from storecast.errors import InputError, RunError
from storecast.output.long_tables import checked
from storecast.output.saved_run import SavedRun
from storecast.output.sinks.bucket import to_bucket
from storecast.output.sinks.database import to_database
from storecast.output.sinks.delivery import RUN, Delivery
from storecast.passwords import reveal
from storecast.reading.findings import quoted

log = logging.getLogger(__name__)


def send(settings: PublishConfig, run: Path, *, replace: bool = False) -> None:
    """Make `run` what readers of `[publish] url` see, if that is set. Call it within the output folder's lock.

    With `replace`, it may take the place of a run from another output folder.
    """
    if settings.url is None:
        return
    try:
        delivery = Delivery(settings, run, _tables(settings, SavedRun(run)), replace)
        address = reveal(settings.url.written).url
        if BUCKET.fullmatch(address):
            to_bucket(address, delivery)
        else:
            to_database(settings.url, delivery)
    except (InputError, OSError) as error:
        raise RunError(
            f"{run.name} is published in the output folder, but was not sent. {error}\n"
            "Once that is put right, `storecast publish CONFIG` sends it without fitting again."
        ) from None
    log.info("Sent %s to %s.", ", ".join(delivery.tables), settings.url)


def _tables(settings: PublishConfig, run: SavedRun) -> dict[str, pl.LazyFrame]:
    if strays := [name for name in settings.required if name not in list(run)]:
        raise InputError(f"It has no table {quoted(strays[0])}. [publish] tables may name {', '.join(run)}.")
    tables = {name: checked(run.path, name) for name in settings.tables if name in run}
    if clashes := [
        column for table in tables.values() for column in table.collect_schema() if column.lower() == RUN
    ]:
        raise InputError(
            f"The column {quoted(clashes[0])} has the name of the one that is added. Give it another with "
            "[data] rename, and forecast again."
        )
    return {name: table.select(pl.all(), pl.lit(run.path.name).alias(RUN)) for name, table in tables.items()}
