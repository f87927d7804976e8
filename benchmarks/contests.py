"""`auto` and mlforecast in turn on the public contests: error, wall time and peak memory of whole processes."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import polars as pl

from benchmarks.datasets import CONTESTS, M5_RECENT
from benchmarks.measure import STORECAST, measure, print_table

KNOWN = CONTESTS | {"m5_recent": M5_RECENT}
OURS = (
    "data",
    "metric",
    "target",
    "auto",
    "over best peer",
    "WQL",
    "over Chronos-2",
    "coverage",
    "seconds",
    "GB",
)
PEERS = ("mlforecast", "its seconds", "its GB", "error ratio", "time ratio")
RATIOS = ("over best peer", "over Chronos-2", "error ratio", "time ratio")


def row(name: str, with_peer: bool, pretrained: bool) -> dict[str, object]:
    contest = KNOWN[name]
    with tempfile.TemporaryDirectory() as folder:
        config = contest.write(Path(folder), more="[models.auto]\npretrained = true" * pretrained)
        ours = measure(*STORECAST, "backtest", config, "--no-prefect", "--override")
        scores = pl.read_parquet(Path(folder, "out/backtest/scores.parquet"))
        folds = scores.pivot("metric", index="as_of", values="value")
        # Twice the pinball loss over the mean sales, which `mae` over `wape` is.
        mean = folds.with_columns(wql=2 * pl.col("pinball") * pl.col("wape") / pl.col("mae")).mean()
        error, wql = mean[contest.metric].item(), mean["wql"].item() if contest.peer else None
        cells = [name, contest.metric, contest.target, error, contest.peer and error / contest.peer, wql]
        cells += [contest.chronos_wql and wql / contest.chronos_wql, mean["coverage"].item()]
        cells += [ours.seconds, ours.gigabytes]
        if with_peer:
            peer = measure(sys.executable, "-m", "benchmarks.peer", config)
            its_error = float(peer.output.split()[-1])
            cells += [its_error, peer.seconds, peer.gigabytes, error / its_error, ours.seconds / peer.seconds]
    return dict(zip(OURS + PEERS, cells, strict=False))


def with_means(rows: Iterator[dict[str, object]]) -> Iterator[dict[str, object]]:
    """The rows as they come, and then the geometric means of their ratios."""
    seen = []
    for each in rows:
        seen.append(each)
        yield each
    for title, held_out in (("in view", (False,)), ("held back", (True,)), ("all", (False, True))):
        chosen = [each for each in seen if KNOWN[each["data"]].held_out in held_out]
        ratios = {name: [each[name] for each in chosen if each.get(name)] for name in RATIOS}
        yield {"data": title} | {name: geometric_mean(values) for name, values in ratios.items() if values}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"m5_recent, or by default all of {', '.join(CONTESTS)}")
    parser.add_argument("--no-peer", action="store_true", help="leave mlforecast out")
    parser.add_argument("--pretrained", action="store_true", help="add Chronos-2 to auto's members")
    options = parser.parse_args()
    header = OURS if options.no_peer else OURS + PEERS
    rows = with_means(
        row(name, not options.no_peer, options.pretrained) for name in options.names or CONTESTS
    )
    print_table(header, ([each.get(name) or "" for name in header] for each in rows))
