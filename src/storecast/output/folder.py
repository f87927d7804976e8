"""The output folder. A run appears by one rename and is published by another, so none is seen half done."""

import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from filecmp import cmpfiles
from pathlib import Path
from tempfile import mkdtemp

import polars as pl
from filelock import FileLock

from storecast.errors import InputError
from storecast.output.long_tables import checked
from storecast.output.manifest import FILE, Kind, Manifest

TUNING = "tune"

LINKS: dict[Kind, str] = {"forecast": "latest", "backtest": "backtest"}
_DRAFT = ".draft"
_HISTORY = "published.txt"


class OutputFolder:
    """Change it only within `locked`. Readers need no lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs = path / "runs"

    def verify(self) -> None:
        """Raise InputError if a run could not be published here."""
        if sys.platform == "win32":
            raise InputError(
                "Runs are published by symbolic links, which storecast cannot move on Windows. Use WSL "
                "(`wsl --install`), or the Python API, which writes no output folder."
            )
        nearest = next(folder for folder in (self.runs, *self.runs.parents) if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{nearest} is not a folder that can be written to. Change [output] path.")
        for kind, name in LINKS.items():
            if (self.path / name).exists() and not (self.path / name).is_symlink() and not self._copied(kind):
                raise InputError(
                    f"{self.path / name} is where storecast keeps a link to the last {kind}, but is not a "
                    "link. Move it away, or change [output] path."
                )
            if run := self.current(kind):
                Manifest.read(run)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock of a killed process, and any draft found on taking it is a dead run's."""
        self.runs.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / ".lock"):
            shutil.rmtree(self.path / _DRAFT, ignore_errors=True)
            (self.path / _DRAFT).mkdir()
            try:
                self._relink()
                yield
            finally:
                shutil.rmtree(self.path / _DRAFT, ignore_errors=True)

    def draft(self) -> Path:
        """An empty folder for a run's files, which `commit` turns into a run."""
        draft = self.path / _DRAFT / "run"
        draft.mkdir()
        return draft

    def commit(self, draft: Path, manifest: Manifest) -> Path:
        (draft / FILE).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
        for file in draft.iterdir():
            _sync(file)
        _sync(draft)
        return _replace(draft, self.runs / manifest.name)

    def point(self, kind: Kind, run: Path) -> None:
        """Make `run` the current one of its kind."""
        if kind == "forecast" and run.name not in self._listed():
            # The list is read only as far as `latest`, so a kill between the two renames leaves it true.
            history = self.path / _DRAFT / _HISTORY
            history.write_text("".join(f"{each.name}\n" for each in (*self.published(), run)))
            _sync(history)
            _replace(history, self.path / _HISTORY)
        link = self.path / _DRAFT / "link"
        link.symlink_to(run.relative_to(self.path), target_is_directory=True)
        _replace(link, self.path / LINKS[kind])

    def current(self, kind: Kind) -> Path | None:
        link = self.path / LINKS[kind]
        if link.is_symlink():
            return self.runs / link.readlink().name if (link / FILE).exists() else None
        return self._copied(kind)

    def all(self) -> list[Path]:
        """Every run, oldest first."""
        return sorted(file.parent for file in self.runs.glob(f"*/{FILE}"))

    def manifests(self, runs: list[Path] | None = None) -> dict[Path, Manifest]:
        """Those that can be read; by default of every run, oldest first."""
        readable = {}
        for run in self.all() if runs is None else runs:
            with suppress(InputError):
                readable[run] = Manifest.read(run)
        return readable

    def published(self) -> list[Path]:
        """The forecasts that were published and not rolled back, in that order.

        The last is `latest`, unless a copy has lost that link.
        """
        latest, names = self.current("forecast"), self._listed()
        if latest:
            names = [*(names[: names.index(latest.name)] if latest.name in names else names), latest.name]
        return [self.runs / name for name in names if (self.runs / name / FILE).exists()]

    def listing(self) -> pl.DataFrame:
        statuses = dict.fromkeys(self.published(), "published")
        statuses |= {run: name for kind, name in LINKS.items() if (run := self.current(kind))}
        rows: list[tuple[object, ...]] = []
        manifests = self.manifests()
        for run in self.all():
            if manifest := manifests.get(run):
                status = "trial" if manifest.trial else "refused" if manifest.refused else "saved"
                rows.append((run.name, manifest.as_of, statuses.get(run, status), ",".join(manifest.models)))
            else:
                rows.append((run.name, None, "unreadable", ""))
        return pl.DataFrame(rows, ["run", "as_of", "status", "models"], orient="row")

    def roll_back(self, name: str | None = None) -> Path:
        """Publish the run `name` again; by default the one published before `latest`."""
        earlier = self.published()[:-1]
        if name is None and not earlier:
            raise InputError(f"{self.path} has no earlier published forecast to go back to.")
        run = next((run for run in self.all() if run.name == (name or earlier[-1].name)), None)
        if run is None:
            raise InputError(f"{self.path} has no run named {name!r}. `storecast runs` lists them.")
        manifest = Manifest.read(run)
        if manifest.kind != "forecast" or manifest.trial:
            raise InputError(f"{name} is a backtest or a trial, and cannot be published. Name a forecast.")
        if manifest.refused:
            raise InputError(
                f"{run.name} failed the check of {manifest.failed_checks[0]}. To publish past a check, "
                "run the forecast again with --override."
            )
        checked(run, "forecasts")
        self.point("forecast", run)
        return run

    def retain(self, count: int) -> None:
        """Keep the current runs and the last `count` of each class, so that trials push out no forecast."""
        published, classes = set(self.published()), defaultdict(list)
        for run, manifest in self.manifests().items():
            classes[manifest.kind, manifest.trial, manifest.refused, run in published].append(run)
        for runs in classes.values():
            for run in set(runs[:-count]) - {self.current(kind) for kind in LINKS}:
                run.rename(self.path / _DRAFT / run.name)

    def _copied(self, kind: Kind) -> Path | None:
        """The run of which a copy stands in the place of a link, as after `cp -rL` or a zip."""
        place = self.path / LINKS[kind]
        if place.is_symlink() or not (place / FILE).exists():
            return None
        run = self.runs / Manifest.read(place).name
        return run if (run / FILE).exists() else None

    def _relink(self) -> None:
        """Put links back in the place of copies. A copy that differs from its run is kept beside it."""
        for kind, name in LINKS.items():
            if run := self._copied(kind):
                copy = self.path / name
                _, *different = cmpfiles(copy, run, [file.name for file in copy.iterdir()], shallow=False)
                copy.rename(
                    mkdtemp(prefix=f"{name}-copy-", dir=self.path / ("" if any(different) else _DRAFT))
                )
                self.point(kind, run)

    def _listed(self) -> list[str]:
        history = self.path / _HISTORY
        return history.read_text(errors="replace").replace("\0", " ").split() if history.exists() else []


def _replace(source: Path, target: Path) -> Path:
    source.replace(target)
    _sync(target.parent)
    return target


def _sync(path: Path) -> None:
    """Without this, a power cut can keep a rename and lose the bytes."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
