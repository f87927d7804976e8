"""`storecast chart`: the published forecast of any series, also one that a large report leaves out."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storecast.cli import options
from storecast.errors import InputError

if TYPE_CHECKING:
    from storecast.report.forecast.overview import Overview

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


@click.command("chart")
@options.config_argument
@click.argument("keys", nargs=-1, required=True, metavar="KEY=VALUE...")
@output_option("chart.html")
def chart_command(config: Path, keys: tuple[str, ...], output: Path | None) -> None:
    """Chart the published forecast of one series, or of one store.

    For example: storecast chart storecast.toml Store=1 Dept=5
    """
    from storecast.report.forecast.page import chart_page

    overview = _published(config)
    page = chart_page(overview, _chosen(keys, overview.views.keys.columns))
    save_page(page, output or overview.config.output.folder / "chart.html")


def _published(config: Path) -> "Overview":
    settings = options.configured(config)

    from storecast.engine.request import Request
    from storecast.ingest.load import load_dataset
    from storecast.output.folder import OutputFolder
    from storecast.output.manifest import Manifest, layout
    from storecast.output.published import Published
    from storecast.output.saved_run import read_table
    from storecast.report.forecast.overview import Overview

    folder = OutputFolder(settings.output.folder)
    runs = folder.published()
    if not runs:
        raise InputError(f"{settings.output.path} has no published forecast. Run `storecast forecast` first.")
    dataset = load_dataset(settings.data)
    latest, expected = Manifest.read(runs[-1]), layout(Request(settings, dataset, {}, ()))
    tables = {name: read_table(runs[-1] / f"{name}.parquet") for name in _TABLES}
    previous = Published(folder, expected).before(latest.as_of)
    overview = Overview(settings, dataset, tables, previous)
    if latest.layout != expected or overview.history < 1 or not len(overview.rows):
        raise InputError(
            f"{runs[-1]} was made from other data than {config} names now. Run `storecast forecast`."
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
