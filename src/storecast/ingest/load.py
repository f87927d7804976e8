"""Files in, a dataset out."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from storecast.config.data import DataConfig
from storecast.ingest.covariates import with_covariates
from storecast.ingest.events import own_events, public_holidays
from storecast.ingest.grid import place_sales
from storecast.ingest.inputs import read_inputs
from storecast.panel.dataset import Dataset
from storecast.reading.findings import Findings
from storecast.reading.reader import Reader
from storecast.reading.rows import Rows

_YEARS_BEFORE, _YEARS_AFTER = 2, 6


def load_dataset(config: DataConfig, frames: Mapping[str, pl.DataFrame] | None = None) -> Dataset:
    """Read and validate every input. `frames` stands in for the files at the locations it names.

    Raises one InputError with every problem that could be found.
    """
    reader = Reader(frames or {})
    findings = reader.findings
    inputs = read_inputs(config, reader)
    with findings.gathering():
        dataset, layers = place_sales(config, inputs, findings)
        tables, events, order = inputs.tables, inputs.events, inputs.sales.order
        del inputs  # The sales' rows take several times the room of their matrix.
        dataset = with_covariates(dataset, config, layers, tables, order, findings)
        dataset = _with_events(dataset, config, events, findings)
    if findings.problems:
        raise findings.error()
    return replace(dataset, inputs=findings.inputs, notes=tuple(dict.fromkeys(findings.notes)))


def _with_events(dataset: Dataset, config: DataConfig, listed: Rows | None, findings: Findings) -> Dataset:
    regions = [name or "" for (name,) in dataset.hierarchy.by(dataset.hierarchy.region).labels.rows()]
    events = [dataset.events]
    if config.country:
        years = range(dataset.periods.first.year - _YEARS_BEFORE, dataset.last_day.year + _YEARS_AFTER + 1)
        with findings.gathering():
            events.append(public_holidays(config, regions, years, findings))
    if listed is not None:
        events.append(own_events(listed, regions, findings))
    return replace(dataset, events=pl.concat(events).unique().sort("day", "name", "region"))
