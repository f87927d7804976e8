"""What a run shows in Prefect's UI."""

import os
import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import polars as pl
from prefect import task
from prefect.artifacts import create_markdown_artifact

from storecast.config.service import REPORTS_URL
from storecast.output.export.spreadsheet import best_format
from storecast.output.folder import LINKS
from storecast.output.manifest import Manifest
from storecast.output.saved_run import SavedRun
from storecast.report.markdown import escape, markdown_table
from storecast.runs.gate.check import GateError, checks_table
from storecast.runs.spec import RunSpec
from storecast.runs.steps import Publication
from storecast.tasks.messages import in_form_words

_LISTED_FOLDS = 8


def show(spec: RunSpec, subject: str, title: str, *paragraphs: str) -> None:
    """A Markdown artifact, under a key that gathers one chain's history of `subject`."""
    chain = spec.config.schedule.chain
    key = re.sub("[^a-z0-9]+", "-", chain.lower()).strip("-")
    if key != chain:  # Other names may come to the same letters.
        key = f"{key}-{sha256(chain.encode()).hexdigest()[:4]}".lstrip("-")
    heading = escape(f"{chain}: {title}")
    markdown = "\n\n".join(filter(None, [f"## {heading}", *paragraphs]))
    create_markdown_artifact(markdown, key=f"{key}-{subject}", description=heading)


def outcome(publication: Publication) -> str:
    """What became of the run, in a sentence or two."""
    manifest = publication.manifest
    subject = f"The {manifest.kind} as of {manifest.as_of}"
    if publication.withheld:
        told = f"{subject} is saved but not published, as {publication.withheld}."
    elif manifest.kind == "forecast":
        told = f"{subject} is published."
    else:
        told = f"{subject} is now the current backtest. No forecast has changed."
    if manifest.failed_checks:
        told += " Overridden checks: " if manifest.override else " Failed checks: "
        told += f"{', '.join(manifest.failed_checks)}."
    return told


@task(name="show", persist_result=False, retries=2, retry_delay_seconds=1)
def show_task(spec: RunSpec, publication: Publication) -> None:
    manifest, report, tables = publication.manifest, publication.report, publication.tables
    title = f"{manifest.kind} as of {manifest.as_of}"
    saved = SavedRun(publication.path)
    downloads = [
        f"{name}.{best_format(saved.scan(name))}" for name in ("leaderboard", "forecasts") if name in saved
    ]
    parts = [
        escape(outcome(publication)),
        _links(spec, publication.path, *downloads),
        escape(_method(manifest)),
    ]
    if report:
        # An image artifact would print the chart's whole address.
        parts += [f"![Chart]({report.chart})", report.table]
    elif "leaderboard" in tables:
        parts.append(markdown_table(tables["leaderboard"]))
    parts += map(escape, [*manifest.warnings, f"The files are in {publication.path}"])
    show(spec, manifest.kind, title, *parts)
    if len(tables["checks"]):
        _show_checks(spec, f"checks of the {title}", tables["checks"])


def show_refusal(spec: RunSpec, error: GateError) -> None:
    title, links = f"refused {spec.kind}", ""
    if error.saved:
        run = error.saved if error.saved.is_dir() else error.saved.parent
        title, links = f"{title} as of {Manifest.read(run).as_of}", _links(spec, run)
    elif spec.as_of:
        title += f" as of {spec.as_of[-1]}"
    _show_checks(spec, title, checks_table(error.checks), "Nothing was published.", links)


def _show_checks(spec: RunSpec, title: str, checks: pl.DataFrame, *before: str) -> None:
    details = pl.Series("detail", [*map(in_form_words, checks["detail"])], pl.String)
    show(spec, "checks", title, *before, markdown_table(checks.with_columns(details)))


def _method(manifest: Manifest) -> str:
    first, *others = manifest.models
    if manifest.kind == "forecast":
        told = f"Model: {first}." + (f" Also run: {', '.join(others)}." if others else "")
    else:
        dates = [str(window.as_of) for window in manifest.windows]
        folds = ", ".join(dates) if len(dates) <= _LISTED_FOLDS else f"{dates[0]} to {dates[-1]}"
        told = f"Models: {', '.join(manifest.models)}. Folds: {len(dates)}, as of {folds}."
    return told + (f" Stores: {', '.join(manifest.stores)}." if manifest.stores else "")


def _links(spec: RunSpec, run: Path, *downloads: str) -> str:
    if not (address := os.environ.get(REPORTS_URL)):
        return ""
    chain = f"{address.rstrip('/')}/{quote(spec.config.schedule.chain, safe='')}"
    reported, current = (run / "report.html").exists(), spec.folder.current(spec.kind)
    links = {"Report": f"{run.name}/report.html"} if reported else {}
    links |= {name: f"{run.name}/{name}" for name in downloads} | {"All files": f"{run.name}/"}
    if current:
        page = "report.html" if (current / "report.html").exists() else ""
        links[f"Latest {spec.kind}, to bookmark"] = f"{LINKS[spec.kind]}/{page}"
    return " · ".join(f"[{text}]({chain}/{path})" for text, path in links.items())
