"""What a run shows in Prefect's UI."""

import polars as pl
from prefect import task
from prefect.artifacts import create_image_artifact, create_markdown_artifact

from storecast.report.markdown import escape, markdown_table
from storecast.runs.steps import Publication


def show_checks(checks: pl.DataFrame) -> None:
    create_markdown_artifact(markdown_table(checks), key="checks", description="Data checks")


@task(name="show", persist_result=False, retries=2, retry_delay_seconds=1)
def show_task(publication: Publication) -> None:
    standing = f"Not published: {publication.withheld}." if publication.withheld else "Published."
    if publication.manifest.failed_checks:
        standing += f" Failed checks: {', '.join(publication.manifest.failed_checks)}."
    parts = [escape(f"{standing} The files are in {publication.path}")]
    if publication.report:
        parts.append(publication.report.table)
        create_image_artifact(
            publication.report.chart, key=f"{publication.manifest.kind}-chart", description="Chart"
        )
    elif "leaderboard" in publication.tables:
        parts.append(markdown_table(publication.tables["leaderboard"]))
    parts += map(escape, publication.manifest.warnings)
    key = "leaderboard" if publication.manifest.kind == "backtest" else "forecast"
    create_markdown_artifact("\n\n".join(parts), key=key, description=key.capitalize())
    if len(publication.tables["checks"]):
        show_checks(publication.tables["checks"])
