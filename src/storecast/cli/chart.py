"""`storecast chart`: the published forecast of any series, also one that a large report leaves out."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storecast.errors import InputError

if TYPE_CHECKING:
    from storecast.report.overview import Overview

_TABLES = ("forecasts", "totals", "horizon_totals", "imputed")


def output_option(default: str) -> Callable[..., Any]:
    def html_only(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
        # A slip of the hand must not put a page over the sales or the config.
        if path and path.suffix.lower() not in (".html", ".htm"):
            raise click.BadParameter("the name must end in .html")
        return path

    about = f"The file to write.  [default: {default} in the output folder]"
    return click.option(
        "--output", type=click.Path(dir_okay=False, path_type=Path), callback=html_only, help=about
    )


def save_page(html: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(html, encoding="utf-8")
    click.echo(path)


@click.command()
@click.argument("config", type=click.Path(path_type=Path))
@click.argument("keys", nargs=-1, required=True, metavar="KEY=VALUE...")
@output_option("chart.html")
def chart_command(config: Path, keys: tuple[str, ...], output: Path | None) -> None:
    """Chart the published forecast of one series, or of one store.

    For example: storecast chart storecast.toml Store=1 Dept=5
    """
    from storecast.report.forecast import chart_page

    overview = _published(config)
    page = chart_page(overview, _chosen(keys, overview.dataset.keys.columns))
    save_page(page, output or Path(overview.config.output.path, "chart.html"))


def _published(config: Path) -> "Overview":
    import polars as pl

    from storecast.config import load_config
    from storecast.data.load import load_dataset
    from storecast.report.overview import Overview
    from storecast.runs.folder import OutputFolder

    settings = load_config(config)
    runs = OutputFolder(Path(settings.output.path)).published()
    if not runs:
        raise InputError(f"{settings.output.path} has no published forecast. Run `storecast forecast` first.")
    # Read as bytes, because polars would take a bracket in the path for a pattern.
    tables = {name: pl.read_parquet((runs[-1] / f"{name}.parquet").read_bytes()) for name in _TABLES}
    previous = pl.read_parquet((runs[-2] / "forecasts.parquet").read_bytes()) if len(runs) > 1 else None
    overview = Overview(settings, load_dataset(settings.data), tables, previous)
    if not overview.fits(tables["forecasts"]) or not len(overview.rows):
        raise InputError(
            f"{runs[-1]} was made for other keys or dates than {config} gives now. Run `storecast forecast` again."
        )
    return overview


def _chosen(pairs: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    chosen = {}
    for pair in pairs:
        name = next((name for name in names if pair.lower().startswith(f"{name.lower()}=")), None)
        if name is None or name in chosen:
            form = " ".join(f"{name}=VALUE" for name in names)
            raise InputError(f"{pair!r} does not name a key, or names one again. Give one or more of: {form}")
        chosen[name] = pair[len(name) + 1 :]
    return chosen
