from datetime import date
from pathlib import Path

import click

from storecast.cli import options
from storecast.cli.running import execute, running


@click.command("demo")
@click.argument(
    "folder", metavar="[DIR]", default="storecast-demo", type=click.Path(file_okay=False, path_type=Path)
)
@click.option(
    "--feed", is_flag=True, help="Only add sales up to last Sunday to the demo in DIR, for `serve`."
)
@options.no_prefect_option
def demo_command(folder: Path, feed: bool, no_prefect: bool) -> None:
    """Backtest and forecast a synthetic chain, in DIR."""
    with running():
        from storecast.runs.spec import RunSpec
        from storecast.starter.demo import feed_demo, write_demo

        if feed:
            click.echo(f"The demo's synthetic sales reach {feed_demo(folder, date.today())}.")
            return
        path = write_demo(folder)
        click.echo(f"Wrote a synthetic chain, in which no figure is real, and its config: {path.absolute()}")
        config = options.configured(path)
        execute(RunSpec("backtest", config), RunSpec("forecast", config), no_prefect=no_prefect)
