"""`auto` and mlforecast in turn on the public contests: error, wall time and peak memory of whole processes."""

import argparse
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.datasets import CONTESTS
from benchmarks.measure import STORECAST, measure, print_table

OURS = ("data", "metric", "target", "auto", "coverage", "bias", "seconds", "GB")
PEERS = ("mlforecast", "its seconds", "its GB", "error ratio", "time ratio")


def row(name: str, with_peer: bool, metric: str | None) -> list[object]:
    contest = CONTESTS[name]
    with tempfile.TemporaryDirectory() as folder:
        config = contest.write(Path(folder), metric)
        ours = measure(*STORECAST, "backtest", config, "--no-prefect")
        scores = pl.read_parquet(Path(folder, "out/backtest/leaderboard.parquet")).row(0, named=True)
        error = scores[metric or contest.metric]
        cells = [name, metric or contest.metric, "" if metric else contest.target, error]
        cells += [scores["coverage"], scores["bias"], ours.seconds, ours.gigabytes]
        if with_peer:
            peer = measure(sys.executable, "-m", "benchmarks.peer", config)
            its_error = float(peer.output.split()[-1])
            cells += [its_error, peer.seconds, peer.gigabytes, error / its_error, ours.seconds / peer.seconds]
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of {', '.join(CONTESTS)}")
    parser.add_argument("--no-peer", action="store_true", help="leave mlforecast out")
    parser.add_argument("--metric", help="aim at and score by this, not by each contest's own")
    options = parser.parse_args()
    rows = (row(name, not options.no_peer, options.metric) for name in options.names or CONTESTS)
    print_table(OURS if options.no_peer else OURS + PEERS, rows)
