"""The forecast report's size, and the time that it adds to a run: `python -m benchmarks.reports`."""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import CONTESTS
from benchmarks.measure import DATA, STORECAST, measure, print_table

_SALES = DATA / "walmart" / "train.csv.gz"
_AS_OF = "2012-08-31"
"""Eight weeks before the sales end, so that they hold the horizon's holiday flags."""


def _ten_times(path: Path) -> Path:
    """Ten copies of each store, at other sizes, so that the copies do not compress to nothing."""
    sales = pl.read_csv(_SALES)
    copies = [
        sales.with_columns(pl.col("Store") + 100 * copy, (pl.col("Weekly_Sales") * scale).round(2))
        for copy, scale in enumerate(np.linspace(0.6, 1.5, 10))
    ]
    pl.concat(copies).write_parquet(path)
    return path


def _run(folder: Path, sales: Path, model: str, report: bool) -> float:
    """Seconds for a whole process, from an empty output folder."""
    folder.mkdir(parents=True)
    config = CONTESTS["walmart"].write(folder)
    text = config.read_text().replace(str(_SALES), str(sales))
    config.write_text(f"{text}[report]\nenabled = {json.dumps(report)}\n")
    return measure(
        *STORECAST, "forecast", config, "--no-prefect", "--models", model, "--as-of", _AS_OF
    ).seconds


def _row(folder: Path, name: str, sales: Path, model: str, repeats: int) -> list[object]:
    """Runs with and without the report take turns, and the fastest of each counts."""
    seconds = [
        [_run(folder / f"{turn}-{report}", sales, model, report) for report in (False, True)]
        for turn in range(repeats)
    ]
    without, with_report = np.min(seconds, axis=0).tolist()
    page = (folder / "0-True" / "out" / "latest" / "report.html").read_bytes()
    left_out = re.search(rb"the ([\d,]+) smallest of its", page)
    uncharted = left_out[1].decode() if left_out else 0
    return [
        name,
        model,
        len(page) / 1e6,
        uncharted,
        without,
        with_report,
        f"{with_report / without - 1:+.1%}",
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = [
            ("walmart", _SALES, "auto", 3),
            # Its size is what counts here, and that does not depend on the model.
            ("walmart × 10", _ten_times(folder / "sales.parquet"), "seasonal_naive", 1),
        ]
        header = ["data", "model", "report, MB", "series with no chart", "without, s", "with, s", "added"]
        print_table(header, (_row(folder / str(place), *case) for place, case in enumerate(cases)))


if __name__ == "__main__":
    main()
