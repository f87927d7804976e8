"""The work folder: fits kept under their keys, and the panels that one run stages for its jobs."""

import uuid
from collections.abc import Mapping
from typing import Self

import fsspec
import numpy as np

from storecast.arrays import Array


class Store:
    """On a disk or in an object store. Staged panels are removed on exit; fits stay."""

    def __init__(self, location: str) -> None:
        self._files, self._root = fsspec.url_to_fs(location)
        self._staging = f"{self._root}/staging/{uuid.uuid4().hex}"

    def __enter__(self) -> Self:
        for folder in (self._staging, f"{self._root}/fits"):
            self._files.makedirs(folder, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        if self._files.exists(self._staging):
            self._files.rm(self._staging, recursive=True)

    def panel(self, key: str) -> str:
        return str(self._files.unstrip_protocol(f"{self._staging}/{key}.npz"))

    def fit(self, key: str) -> str:
        return str(self._files.unstrip_protocol(f"{self._root}/fits/{key}.npz"))

    def has(self, location: str) -> bool:
        return bool(self._files.exists(location))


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
