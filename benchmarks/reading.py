"""Reading and checking against a bare polars.read_csv; growth with the rows; refusals under a memory cap.

python -m benchmarks.reading             about a minute
python -m benchmarks.reading --large     also 55 million rows of Parquet
python -m benchmarks.reading --postgres  only Rossmann from a Postgres that it starts, against the bare driver
"""

import gzip
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from benchmarks.measure import DATA, STORECAST, Cost, measure, print_table
from storecast.config.data import DataConfig
from storecast.ingest.load import load_dataset

ROSSMANN = {
    "keys": ["Store"],
    "date": "Date",
    "target": "Sales",
    "known": ["Promo", "StateHoliday", "SchoolHoliday"],
    "open": "Open",
}
GENERATED = {"keys": ["store", "item"], "date": "date", "target": "sales", "known": ["price", "promo"]}
CAP = 2_000_000_000

_LOAD = """
import sys, time
from storecast.config.data import DataConfig
from storecast.ingest.load import load_dataset
config, start = DataConfig.model_validate_json(sys.argv[1]), time.perf_counter()
load_dataset(config)
print(time.perf_counter() - start)
"""


def best(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def against_bare(file: Path) -> tuple[object, ...]:
    # StateHoliday mixes 0 with letters, which a bare read cannot infer.
    bare = best(lambda: pl.read_csv(file, schema_overrides={"StateHoliday": pl.String}))
    ours = best(lambda: load_dataset(DataConfig.model_validate({"sales": str(file), **ROSSMANN})))
    return file.name, bare, ours, ours / bare


def from_postgres(file: Path) -> Iterator[tuple[object, ...]]:
    """The bare read connects and fetches into Arrow the same columns that the config names."""
    from tests.databases import Warehouse, postgres_server

    rows = pl.read_csv(file, schema_overrides={"StateHoliday": pl.String}, try_parse_dates=True)
    named = ", ".join(f'"{name}"' for name in ("Store", "Date", "Sales", "Open", *ROSSMANN["known"]))
    query = f"SELECT {named} FROM sales"
    with postgres_server() as server:
        (warehouse := Warehouse.on(server)).put("sales", rows)

        def fetch() -> None:
            with warehouse.connect() as connection, connection.cursor() as cursor:
                assert len(cursor.execute(query).fetch_arrow_table()) == len(rows)

        for name, source in (("table", "sales"), ("query", query)):
            config = DataConfig.model_validate({"sales": {"url": warehouse.url, name: source}, **ROSSMANN})
            bare, ours = best(fetch), best(partial(load_dataset, config))
            yield name, bare, ours, ours / bare


def loading(file: Path, columns: dict[str, object]) -> Cost:
    """The best time of three loads alone, and the memory of its whole process."""
    config = DataConfig.model_validate({"sales": str(file), **columns})
    costs = [measure(sys.executable, "-c", _LOAD, config.model_dump_json()) for _ in range(3)]
    return Cost(min(float(cost.output) for cost in costs), max(cost.gigabytes for cost in costs), "")


def growth(plain: Path) -> Iterator[tuple[object, ...]]:
    rows, tenfold = pl.scan_csv(plain, infer_schema=False), plain.with_name("tenfold.csv")
    pl.concat([rows.with_columns(pl.col("Store") + str(copy)) for copy in range(10)]).sink_csv(tenfold)
    one = loading(plain, ROSSMANN)
    for name, cost in (("Rossmann", one), ("Rossmann × 10", loading(tenfold, ROSSMANN))):
        yield name, cost.seconds, cost.gigabytes, cost.seconds / one.seconds, cost.gigabytes / one.gigabytes


def write_chain(file: Path, stores: int = 100, items: int = 300, days: int = 1826) -> None:
    rng, count = np.random.default_rng(0), items * days
    calendar = pl.date_range(date(2020, 1, 1), date(2020, 1, 1) + timedelta(days - 1), eager=True)
    rows = pl.DataFrame({"item": [f"item-{n:04}" for n in range(items)]}).join(
        calendar.to_frame("date"), how="cross"
    )

    def store(number: int) -> pl.DataFrame:
        return rows.with_columns(
            store=pl.lit(f"store-{number:03}"),
            sales=rng.poisson(20, count).astype(float),
            price=rng.integers(100, 999, count) / 100,
            promo=rng.random(count) < 0.1,
        )

    with pq.ParquetWriter(file, store(0).to_arrow().schema) as writer:
        for number in range(stores):
            writer.write_table(store(number).to_arrow())


def write_refused(folder: Path) -> Iterator[tuple[str, Path, int]]:
    """What each file breaks, the file, and the horizon to ask for."""
    header, first = "store,date,sales\n", date(2000, 1, 1)
    (bomb := folder / "bomb.csv.gz").write_bytes(gzip.compress(b"a,2024-01-05,1\n" * 700_000) * 2000)
    yield "21 GB unpacked", bomb, 1
    with (huge := folder / "huge.csv").open("wb") as file:
        file.truncate(9_000_000_000)
    yield "a 9 GB file", huge, 1
    part = pl.select(store=pl.repeat(1, 1_000_000), date=first, sales=1).to_arrow()
    with pq.ParquetWriter(many := folder / "many.parquet", part.schema) as writer:
        for _ in range(501):
            writer.write_table(part)
    yield "501 million rows", many, 1
    lines = "".join(f"{n},{first + timedelta(n % 5000)},1\n" for n in range(1_000_000))
    (grid := folder / "grid.csv").write_text(header + lines)
    yield "1 million series × 5,000 days", grid, 1
    lines = "".join(f"{n},{first + timedelta(day)},1\n" for n in range(30_000) for day in range(30))
    (typo := folder / "typo.csv").write_text(f"{header}{lines}7,2204-01-05,1\n")
    yield "the year 2204", typo, 1
    yield "a horizon of a million", typo, 1_000_000


def refusals(folder: Path) -> Iterator[tuple[object, ...]]:
    for name, file, horizon in write_refused(folder):
        (config := folder / "refused.toml").write_text(
            f'[data]\nsales = "{file.name}"\nkeys = ["store"]\ndate = "date"\ntarget = "sales"\n'
            f'[forecast]\nhorizon = {horizon}\nmodels = ["naive"]\n'
        )
        cost = measure("prlimit", f"--as={CAP}", *STORECAST, "check", config, status=2)
        yield name, cost.seconds, cost.gigabytes, cost.output.split(": ", 2)[-1].split(". ")[0].strip()


def main() -> None:
    if "--postgres" in sys.argv:
        times = from_postgres(DATA / "rossmann" / "train.csv.gz")
        print_table(("Rossmann as a", "bare read, s", "read and check, s", "ratio"), times)
        return
    with tempfile.TemporaryDirectory() as name:
        folder, packed = Path(name), DATA / "rossmann" / "train.csv.gz"
        (plain := folder / "train.csv").write_bytes(gzip.decompress(packed.read_bytes()))
        print_table(
            ("file", "bare read, s", "read and check, s", "ratio"), map(against_bare, (packed, plain))
        )
        print()
        print_table(("input", "s", "GB", "time ratio", "memory ratio"), growth(plain))
        print()
        print_table(("refused under a 2 GB cap", "s", "GB", "message"), refusals(folder))
        if "--large" in sys.argv:
            write_chain(folder / "chain.parquet")
            cost = loading(folder / "chain.parquet", GENERATED)
            print()
            print_table(
                ("input", "s", "GB"), [("30,000 daily series × 5 years", cost.seconds, cost.gigabytes)]
            )


if __name__ == "__main__":
    main()
