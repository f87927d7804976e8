"""A small weekly chain on disk, and the commands that run on it."""

import json
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from click.testing import CliRunner

from storecast.cli import main

LAST = date(2024, 6, 30)
WEEK = timedelta(weeks=1)


def weekly_sales(last=LAST, weeks=70, stores=4):
    rng = np.random.default_rng(0)
    rows = [
        (f"00{store}", dept, last - back * WEEK, round(100 * store * rng.lognormal(0, 0.05), 2))
        for store in range(1, stores + 1)
        for dept in ("food", "toys")
        for back in range(weeks)
    ]
    return pl.DataFrame(rows, ["store", "dept", "week", "sales"], orient="row")


@dataclass
class Chain:
    folder: Path

    @classmethod
    def at(cls, folder, sales=None, settings="", models=("linear", "naive")):
        folder.mkdir(parents=True, exist_ok=True)
        chain = cls(folder)
        chain.deliver(weekly_sales() if sales is None else sales)
        chain.configure(settings, models)
        return chain

    @property
    def config(self):
        return self.folder / "storecast.toml"

    @property
    def out(self):
        return self.folder / "out"

    def configure(self, settings="", models=("linear", "naive")):
        self.config.write_text(
            '[data]\nsales = "sales.csv"\nkeys = ["store", "dept"]\ndate = "week"\ntarget = "sales"\n'
            f'absent = "zero"\n[forecast]\nhorizon = 4\nmodels = {json.dumps(models)}\n{settings}'
        )

    def deliver(self, sales):
        sales.write_csv(self.folder / "sales.csv")

    def run(self, command, *options, status=0):
        """The output of a command, run in this process and without Prefect."""
        plain = ["--no-prefect"] if command in ("forecast", "backtest") else []
        arguments = [command, str(self.config), *map(str, options), *plain]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def table(self, name="latest/forecasts"):
        return pl.read_parquet(self.out / f"{name}.parquet")

    def manifest(self, link="latest"):
        return json.loads((self.out / link / "manifest.json").read_text())

    def target(self, link="latest"):
        return (self.out / link).resolve().name

    def runs(self):
        return sorted(run.name for run in self.out.glob("runs/*"))

    def fits(self):
        return sorted(self.out.glob("work/fits/*.npz"))
