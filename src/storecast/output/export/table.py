"""An output table, the planner's workbook or a competition's submission, as a CSV or xlsx file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from storecast.config import Config
from storecast.errors import InputError
from storecast.output.export.plan import write_plan
from storecast.output.export.spreadsheet import FORMATS, write_table
from storecast.output.export.submission import submission
from storecast.output.folder import LINKS, TUNING
from storecast.output.long_tables import checked, height
from storecast.output.saved_run import SavedRun

SUBMISSION, PLAN = "submission", "plan"


def export(config: Config, name: str, path: Path, *, raw: bool = False, force: bool = False) -> int:
    """Write the table `name` to `path`, whole or not at all, and return its number of rows."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{path}: the name must end in .csv or .xlsx.")
    if path.is_dir() or (path.exists() and not force):
        raise InputError(f"{path} exists already. Choose another name, or replace a file with --force.")
    if name.rpartition("/")[2] == PLAN:
        if kind != "xlsx":
            raise InputError(
                f"{path}: the plan is a workbook. End the name in .xlsx, or export rollups as .csv."
            )
        run = SavedRun(_find(config.output.folder, f"{name.removesuffix(PLAN)}rollups").parent)
        with _draft_of(path) as draft:
            return write_plan(run["rollups"], run.config.report.unit or run.config.data.target, draft)
    source = _find(config.output.folder, "latest/forecasts" if name == SUBMISSION else name)
    table = checked(source.parent, source.stem)
    if name == SUBMISSION:
        table = submission(config, table).lazy()
    with _draft_of(path) as draft:
        write_table(table, name, kind, draft, raw=raw or name == SUBMISSION)
    return height(table)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A file that takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".export") as folder:
        yield (draft := Path(folder, "table"))
        draft.replace(path)


def _find(output: Path, name: str) -> Path:
    """`name` is FOLDER/TABLE, or a bare TABLE, which is looked for in the forecast first."""
    name, folders = name.removesuffix(".parquet"), (*LINKS.values(), TUNING)
    for folder in ("", "runs") if "/" in name else folders:
        if (file := output / folder / f"{name}.parquet").is_file():
            return file
    tables = [
        f"{folder}/{file.stem}" for folder in folders for file in sorted((output / folder).glob("*.parquet"))
    ]
    listed = f"Use one of {', '.join(tables)}, or run" if tables else "Run"
    raise InputError(
        f"{output} has no table {name!r}. {listed} `storecast forecast` or `storecast backtest` first."
    )
