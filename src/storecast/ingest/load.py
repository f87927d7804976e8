"""Files in, a dataset out."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from storecast.config.data import DataConfig
from storecast.config.forecast import MAX_HORIZON
from storecast.ingest.cells import Aggregate, PlacedTable
from storecast.ingest.events import easter_of, own_events, public_holidays
from storecast.ingest.grid import place_sales
from storecast.ingest.inputs import Tables, read_inputs
from storecast.ingest.joins import Grid, flag_since, place_table
from storecast.ingest.known import KnownColumns
from storecast.ingest.sales import any_of, excluded
from storecast.numerics.arrays import Array
from storecast.numerics.memory import release_memory
from storecast.numerics.packed import mapped
from storecast.panel.dataset import Column, Dataset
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
        make, layers = place_sales(config, inputs, findings)
        tables, events, order = inputs.tables, inputs.events, inputs.sales.order
        del inputs  # The sales' rows take several times the room of their matrix.
        dataset = make()
        del make
        dataset = _with_covariates(dataset, config, layers, tables, order, findings)
        dataset = _with_events(dataset, config, events, findings)
    if findings.problems:
        raise findings.error()
    del layers, tables
    release_memory()
    return replace(
        dataset, date_order=order, inputs=findings.inputs, notes=tuple(dict.fromkeys(findings.notes))
    )


def week_notes(dataset: Dataset, config: DataConfig) -> list[str]:
    """For whatever places days in weeks: the doubt, if any, about which days a week's date stands for."""
    mondays = dataset.periods.frequency == "weekly" and dataset.last_day.weekday() == 0
    if not mondays or config.model_fields_set & {"week_label", "week_ends"}:
        return []
    return [
        "The dates are Mondays, and each is taken as the last day of its week. If it is the first, set "
        'week_label = "start", or holidays and plans fall a week off.'
    ]


def _with_events(dataset: Dataset, config: DataConfig, listed: Rows | None, findings: Findings) -> Dataset:
    regions = [name or "" for (name,) in dataset.hierarchy.by(dataset.hierarchy.region).labels.rows()]
    events = [dataset.events]
    if config.country:
        years = range(dataset.periods.first.year - _YEARS_BEFORE, dataset.last_day.year + _YEARS_AFTER + 1)
        with findings.gathering():
            events.append(public_holidays(config, regions, years, findings))
            dataset = replace(dataset, easter=easter_of(config.country, years))
    if listed is not None:
        events.append(own_events(listed, regions, findings))
    if len(events) > 1:
        findings.notes += week_notes(dataset, config)
    return replace(dataset, events=pl.concat(events).unique().sort("day", "name", "region"))


def _with_covariates(
    dataset: Dataset,
    config: DataConfig,
    sources: list[PlacedTable],
    tables: Tables,
    order: str | None,
    findings: Findings,
) -> Dataset:
    """`sources` are those of the sales and the future."""
    keys, length = dataset.keys, dataset.length
    grid = Grid(keys, dataset.periods, length + MAX_HORIZON, config.week_label, order)
    joined, flags = _join(config, tables, grid, findings)
    source = KnownColumns([*sources, *joined], len(keys), length, grid.reach, findings)
    # A column can be missing here only through a problem that has been recorded.
    held = {name for name in config.described if source.holding(name)}
    columns = {
        name: source.known(name, name in config.categorical, "max" if name == config.holiday else "mean")
        for name in config.known
        if name in held and name != config.open
    }
    columns |= {name: column for name, column in flags.items() if name != config.open}
    undated = replace(source, sources=[placed for placed in joined if not placed.dated])
    price, listed = config.price, None
    if price in columns and columns[price].categorical:
        findings.problems.append(f"[data] price: the column {price!r} holds words. Name the selling price.")
    elif price and undated.holding(price):
        listed = undated.known(price, False, "mean").values

    roles = (config.group_column, config.region)
    table = keys.with_columns(
        source.trait(name) for name in dict.fromkeys((*roles, *config.attributes)) if name in held
    )
    group, region = (name if name in table.columns else None for name in roles)

    def flag(name: str | None, how: Aggregate, named: bool = False) -> Array | None:
        if name in flags:
            return flags[name].values
        return source.flag(name, how, named=named) if name in held else None

    unknown = [dataset.unknown]
    if config.exclude:
        unknown.append(excluded(config, keys, dataset.periods, length, findings))
    if (in_stock := flag(config.in_stock, "min")) is not None:
        unknown.append(mapped(lambda flags: flags[:, :length] == 0, in_stock))
    return replace(
        dataset,
        unknown=any_of(unknown, length),
        known={name: column for name, column in columns.items() if column.values.ndim == 2},
        static={name: column for name, column in columns.items() if column.values.ndim == 1},
        price=price,
        price_list=listed,
        open=flag(config.open, "max"),
        holiday=flag(config.holiday, "max", named=True),
        hierarchy=replace(dataset.hierarchy, table=table, group=group, region=region),
    )


def _join(
    config: DataConfig, tables: Tables, grid: Grid, findings: Findings
) -> tuple[list[PlacedTable], dict[str, Column]]:
    """The layers of the joined tables, and their flags that turn on at a date."""
    sources, flags = [], {}
    for table, rows in tables:
        names = rows.table.frame.columns
        with findings.gathering():
            sources.append(place_table(rows, config.date in names, table.absent, grid, findings))
            for name, since in table.since.items():
                flags[name] = Column(flag_since(sources[-1], since, grid, findings))
        if not table.since and not set(config.described).intersection(names):
            findings.notes.append(
                f"No column of {rows.table.short_name} is used. Name those you want in `known`."
            )
    return sources, flags
