"""What Prefect and the command line cost, and whether all interfaces agree.

python -m benchmarks.service [CONTEST]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import storecast
from benchmarks.datasets import CONTESTS
from benchmarks.measure import STORECAST, measure, print_table
from storecast.tasks import NO_TELEMETRY
from tests.server import serving

EMPTY_FLOW = (sys.executable, "-c", "from prefect import flow; flow(lambda: None, name='empty')()")
Row = tuple[str, float, str, float, float, float]


def embedded(home: Path) -> dict[str, str]:
    return NO_TELEMETRY | {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300",
    }


def quickest(*command: str | Path, status: int = 0) -> float:
    return min(measure(*command, status=status).seconds for _ in range(5))


def row(name: str, seconds: float, peer: str, peer_seconds: float, target: float) -> Row:
    return name, seconds, peer, peer_seconds, seconds / peer_seconds, target


def fresh_config(folder: Path, contest: str) -> Path:
    return CONTESTS[contest].write(Path(tempfile.mkdtemp(dir=folder)))


def costs(folder: Path, contest: str) -> Iterator[Row]:
    polars = quickest(sys.executable, "-c", "import polars")
    yield row("--help", quickest(*STORECAST, "--help"), "import polars", polars, 3)
    wrong = fresh_config(folder, contest)
    wrong.write_text(wrong.read_text().replace('["auto"]', '["auto", "linaer"]'))
    yield row("a config error", quickest(*STORECAST, "forecast", wrong, status=2), "import polars", polars, 3)

    new = measure(*EMPTY_FLOW, env=embedded(folder / "used")).seconds
    demo = measure(*STORECAST, "demo", folder / "demo", env=embedded(folder / "new")).seconds
    yield row("demo", demo, "an empty flow on a new server", new, 3)

    start_up = measure(*EMPTY_FLOW, env=embedded(folder / "used")).seconds
    plain = measure(*STORECAST, "backtest", fresh_config(folder, contest), "--no-prefect").seconds
    flow = measure(
        *STORECAST, "backtest", fresh_config(folder, contest), env=embedded(folder / "used")
    ).seconds
    yield row(f"{contest} backtest, less an empty flow", flow - start_up, "--no-prefect", plain, 1.15)


def idle_cores(folder: Path, seconds: int = 20) -> float:
    """What `serve` and its server use while there is nothing to run."""
    config = folder / "demo/storecast.toml"
    with serving(folder, config, PREFECT_RUNNER_POLL_FREQUENCY="10") as (process, api):
        api.deployment("demo-backfill")

        def used() -> float:
            return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))

        before = used()
        time.sleep(seconds)
        return (used() - before) / seconds


def agreement(folder: Path) -> Iterator[tuple[str, bool]]:
    """On the demo, each interface with a work folder of its own."""
    config = folder / "demo/storecast.toml"
    latest, expected = config.parent / "out/latest/forecasts.parquet", storecast.forecast(config)
    yield "command line", pl.read_parquet(latest).equals(expected)
    config.write_text(config.read_text().replace('path = "out"', 'path = "served"'))
    with serving(folder, config) as (_, api):
        api.ended(api.start("demo-manual"))
    yield (
        "served deployment",
        pl.read_parquet(config.parent / "served/latest/forecasts.parquet").equals(expected),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ("what", "seconds", "against", "its seconds", "ratio", "at most")
        print_table(header, costs(Path(scratch), sys.argv[1] if sys.argv[1:] else "walmart"))
        print(f"\nAn idle `serve` uses {idle_cores(Path(scratch)):.2f} of a core.\n")
        print_table(("interface", "same forecast as the Python API"), agreement(Path(scratch)))
