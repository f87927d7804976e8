"""`storecast chart` and `storecast profile`: pages that are written on request."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storecast.cli import options
from storecast.errors import InputError

if TYPE_CHECKING:
    from storecast.config import Config
    from storecast.output.saved_run import SavedRun
    from storecast.report.figures import Table
    from storecast.report.forecast.overview import Overview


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


def echo_parts(parts: Iterable["str | Table"]) -> None:
    """Sentences, and tables in aligned columns."""
    for part in parts:
        if isinstance(part, str):
            click.echo(part)
            continue
        widths = [max(map(len, column)) for column in zip(part.header, *part.rows, strict=True)]
        for row in (part.header, *part.rows):
            cells = (f"{cell:{'<' if n < part.labels else '>'}{widths[n]}}" for n, cell in enumerate(row))
            click.echo("  " + "  ".join(cells))
        click.echo(f"  and {part.left_out:,} more\n" if part.left_out else "")


@click.command("chart")
@options.config_argument
@click.argument("keys", nargs=-1, required=True, metavar="KEY=VALUE...")
@output_option("chart.html")
def chart_command(config: Path, keys: tuple[str, ...], output: Path | None) -> None:
    """Chart the published forecast of one series, or of one store.

    For example: storecast chart storecast.toml Store=1 Dept=5
    """
    from storecast.report.forecast.page import chart_page, chart_source

    run = published_run(settings := options.configured(config))
    with run.reading():
        if "series" in run and "history" in run:
            run = chart_source(run, chosen_values(keys, run.hierarchy.levels))
        overview = _overview(settings, run)
        page = chart_page(overview, chosen_values(keys, overview.views.keys.columns))
    save_page(page, output or settings.output.folder / "chart.html")


def published_run(settings: "Config") -> "SavedRun":
    from storecast.output.folder import OutputFolder
    from storecast.output.saved_run import SavedRun

    if not (runs := OutputFolder(settings.output.folder).published()):
        raise InputError(f"{settings.output.path} has no published forecast. Run `storecast forecast` first.")
    return SavedRun(runs[-1])


def _overview(settings: "Config", run: "SavedRun") -> "Overview":
    from storecast.ingest.load import load_dataset
    from storecast.output.folder import OutputFolder
    from storecast.output.manifest import layout
    from storecast.output.published import Published
    from storecast.report.forecast.overview import Overview

    folder = OutputFolder(settings.output.folder)
    previous = Published(folder, run.manifest.layout).before(run.manifest.as_of)
    config = run.config.model_copy(update={"report": settings.report})
    overview = Overview(config, run.dataset, run, previous, judged=False)
    if "series" not in run or "history" not in run:
        # An older run borrows its history from the inputs, if they still are what it forecast.
        with suppress(InputError):
            lent = replace(overview, dataset=load_dataset(settings.data))
            if layout(settings, lent.dataset) == run.manifest.layout and lent.history > 0 and len(lent.rows):
                return lent
        click.echo("Note: neither the run nor the inputs hold its history, so none is drawn.", err=True)
    return overview


def chosen_values(pairs: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    chosen = {}
    for pair in pairs:
        name = next((name for name in names if pair.lower().startswith(f"{name.lower()}=")), None)
        if name is None or name in chosen:
            form = " ".join(f"{name}=VALUE" for name in names)
            raise InputError(f"{pair!r} does not name a key, or names one again. Give one or more of: {form}")
        chosen[name] = pair[len(name) + 1 :]
    return chosen


@click.command("profile")
@options.config_argument
@output_option("profile.html")
def profile_command(config: Path, output: Path | None) -> None:
    """Write a page that explores the sales: gaps, outliers, seasons and flags."""
    settings = options.configured(config)

    from storecast.ingest.load import load_dataset
    from storecast.report.profile.page import profile_page

    save_page(
        profile_page(settings, load_dataset(settings.data)), output or settings.output.folder / "profile.html"
    )
