"""The work folder: fits kept under their keys, and what one run stages for its jobs."""

import os
import re
import time
import uuid
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Self

import fsspec
import numpy as np
from filelock import FileLock, Timeout

from storecast.errors import InputError, RunError
from storecast.numerics.arrays import Array

_DAY = 86_400
_LONGEST_RUN = 7 * _DAY  # An object store has no locks, so only age shows there that a run has died.
# Only names that the cache gives are ever deleted, since the folder may be one that holds other things too.
_RUN = re.compile(r"(\d+)-[0-9a-f]{32}")
_FIT = re.compile(r"[0-9a-f]{16,}\.npz(\.[0-9a-f]{32}\.partial)?")


class FitCache:
    """On a disk or in an object store. Staged files are removed on exit; fits stay."""

    def __init__(self, location: str) -> None:
        try:
            self._files, self._root = fsspec.url_to_fs(location)
        except (ImportError, ValueError) as error:
            raise InputError(
                f"[run] work = {location!r}: {error}. Give a folder, or s3://bucket/key."
            ) from None
        self._local = "file" in self._files.protocol
        self._staging = f"{self._root}/staging/{int(time.time())}-{uuid.uuid4().hex}"
        self._used: set[str] = set()
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        if self._local:
            self._files.makedirs(f"{self._root}/fits", exist_ok=True)
            self._closing.enter_context(FileLock(f"{self._staging}.lock"))
            self._files.makedirs(self._staging)
        else:
            self._mark()
        self._closing.callback(self._remove, self._staging, f"{self._staging}.lock")
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def __getstate__(self) -> dict[str, object]:
        """A worker's copy only names and looks for files."""
        return vars(self) | {"_used": set(), "_closing": None}

    def staged(self, key: str) -> str:
        return str(self._files.unstrip_protocol(f"{self._staging}/{key}.npz"))

    def fit(self, key: str) -> str:
        return str(self._files.unstrip_protocol(f"{self._root}/fits/{key}.npz"))

    def keep(self, locations: Iterable[str]) -> None:
        """These fits are in use, however old."""
        self._used.update(PurePosixPath(location).name for location in locations)

    def scratch(self) -> Path:
        """A new folder on this machine, which goes with the staged files."""
        within = self._staging if self._local else None
        return Path(self._closing.enter_context(TemporaryDirectory(dir=within)))

    def has(self, location: str) -> bool:
        """Whether a fit is there with its checksums right. On a disk, asking marks it as used."""
        path = fsspec.url_to_fs(location)[1]
        try:
            with self._files.open(path, "rb") as file, zipfile.ZipFile(file) as archive:
                # A damaged length in the archive's index turns the entries after it into a comment.
                whole = archive.testzip() is None and not any(entry.comment for entry in archive.infolist())
        except Exception:  # Damaged bytes raise errors of many kinds, and all that any costs is one fit.
            return False
        if whole and self._local:
            os.utime(path)
        return whole

    def clear_dead_runs(self) -> None:
        """Delete what killed runs had staged."""
        for staging in self._other_runs():
            if self._local:
                with suppress(Timeout), FileLock(f"{staging}.lock", timeout=0):
                    self._remove(staging, f"{staging}.lock")
            elif time.time() - int(PurePosixPath(staging).name.split("-")[0]) > _LONGEST_RUN:
                self._remove(staging, f"{staging}.lock")

    def clear_unused_fits(self, days: float) -> None:
        """Delete half-written fits and those unused for `days`, unless another run may be counting on them."""
        fits = self._list("fits")
        if self._other_runs():
            return
        for path in fits:
            name = PurePosixPath(path).name
            if _FIT.fullmatch(name) and name not in self._used:
                with suppress(FileNotFoundError):
                    age = time.time() - self._files.modified(path).timestamp()
                    if name.endswith(".partial") or age > days * _DAY:
                        self._files.rm_file(path)
        self._files.invalidate_cache()

    def _mark(self) -> None:
        try:
            self._files.touch(f"{self._staging}.lock")
        except Exception as error:  # Each object store's client has errors of its own.
            raise RunError(
                f"Cannot write to {self._files.unstrip_protocol(self._root)}: {error}. "
                "Check [run] work and the credentials in the environment."
            ) from None

    def _other_runs(self) -> set[str]:
        found = {path.removesuffix(".lock") for path in self._list("staging")} - {self._staging}
        return {path for path in found if _RUN.fullmatch(PurePosixPath(path).name)}

    def _list(self, folder: str) -> list[str]:
        self._files.invalidate_cache()
        try:
            return list(self._files.ls(f"{self._root}/{folder}", detail=False))
        except FileNotFoundError:
            return []

    def _remove(self, *paths: str) -> None:
        self._files.invalidate_cache()
        for path in paths:
            with suppress(FileNotFoundError):
                self._files.rm(path, recursive=True)


def write_arrays(location: str, arrays: Mapping[str, Array]) -> None:
    """Whole or not at all."""
    files, path = fsspec.url_to_fs(location)
    partial = f"{path}.{uuid.uuid4().hex}.partial"
    with files.open(partial, "wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    files.mv(partial, path)


def read_arrays(location: str) -> dict[str, Array]:
    files, path = fsspec.url_to_fs(location)
    with files.open(path, "rb") as file, np.load(file) as arrays:
        return dict(arrays)
