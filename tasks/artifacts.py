"""What a run shows in Prefect's UI."""

import polars as pl
from prefect import task
from prefect.artifacts import create_image_artifact, create_markdown_artifact

from storecast.report.markdown import escape, markdown_table
from storecast.runs.steps import Outcome


def show_checks(checks: pl.DataFrame) -> None:
    create_markdown_artifact(markdown_table(checks), key="checks", description="Data checks")


@task(name="show", persist_result=False, retries=2, retry_delay_seconds=1)
def show_task(outcome: Outcome) -> None:
    standing = f"Not published: {outcome.withheld}." if outcome.withheld else "Published."
    if outcome.manifest.failed_checks:
        standing += f" Failed checks: {', '.join(outcome.manifest.failed_checks)}."
    parts = [escape(f"{standing} The files are in {outcome.path}")]
    if outcome.report:
        parts.append(outcome.report.table)
        create_image_artifact(outcome.report.chart, key=f"{outcome.manifest.kind}-chart", description="Chart")
    elif "leaderboard" in outcome.tables:
        parts.append(markdown_table(outcome.tables["leaderboard"]))
    parts += map(escape, outcome.manifest.warnings)
    key = "leaderboard" if outcome.manifest.kind == "backtest" else "forecast"
    create_markdown_artifact("\n\n".join(parts), key=key, description=key.capitalize())
    if len(outcome.tables["checks"]):
        show_checks(outcome.tables["checks"])
