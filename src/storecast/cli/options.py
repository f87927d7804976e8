"""Options that several commands share."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from storecast.config import Config


class _Day(click.ParamType[date]):
    name = "date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date:
        try:
            return date.fromisoformat(str(value))
        except ValueError:
            self.fail(f"{value!r} is not a date. Write it as YYYY-MM-DD, such as 2025-03-31.", param, ctx)


def _names(_: click.Context, __: click.Parameter, value: str | None) -> list[str]:
    names = [name.strip() for name in (value or "").split(",") if name.strip()]
    if value is not None and not names:
        raise click.BadParameter("give at least one name")
    return names


DAY = _Day()
config_argument = click.argument("config", default="storecast.toml", type=click.Path(path_type=Path))
models_option = click.option(
    "--models", metavar="A,B", callback=_names, help="Models in place of the config's."
)
stores_option = click.option(
    "--stores", metavar="A,B", callback=_names, help="Only these stores: a trial, which is not published."
)
horizon_option = click.option(
    "--horizon",
    type=click.IntRange(1),
    help="Periods to forecast, whatever the config and its future file say.",
)
override_option = click.option("--override", is_flag=True, help="Publish even if a check fails.")
workers_option = click.option(
    "--workers", type=click.IntRange(1), help="Fits at once; by default, all cores."
)
no_prefect_option = click.option(
    "--no-prefect", is_flag=True, help="Run without Prefect, which starts sooner."
)


def configured(
    path: Path, models: list[str] | None = None, workers: int | None = None, horizon: int | None = None
) -> "Config":
    from storecast.settings import load_config

    return load_config(
        path, {"forecast": {"models": models or None, "horizon": horizon}, "run": {"workers": workers}}
    )
