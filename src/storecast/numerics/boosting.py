"""Boosted regression trees, through LightGBM's C interface.

Its Python package imports scikit-learn and pandas, which takes longer than all the trees of a small chain.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import CDLL, byref, c_char_p, c_int, c_int64, c_void_p, create_string_buffer
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from storecast.numerics.arrays import Array

_FLOAT32, _PLAIN_VALUES, _BY_COLUMN = 0, 0, 0
_SPLITS, _GAIN = 0, 1
_ALL_ROUNDS = (0, -1)


@cache
def library() -> CDLL:
    """Raises ValueError if it does not load."""
    package = find_spec("lightgbm")
    folder = Path((package and package.origin) or "").parent
    path = min(
        folder.glob("*/lib_lightgbm.*"), default=folder / "lib_lightgbm"
    )  # On Windows, bin before lib.
    try:
        loaded = CDLL(str(path))
    except OSError as error:
        raise ValueError(
            "LightGBM needs the OpenMP library. Install it with `brew install libomp` on a Mac, `apt install "
            f"libgomp1` on Debian or Ubuntu, or `dnf install libgomp` on Fedora. The loader said: {error}"
        ) from None
    loaded.LGBM_GetLastError.restype = c_char_p
    return loaded


def boosted(
    table: Array, target: Array, weight: Array, settings: Mapping[str, object], rounds: int
) -> tuple[str, Array]:
    """The trees as text, and [feature] their gains and splits. `table` is [feature, example]."""
    options = " ".join(f"{name}={value}" for name, value in settings.items()).encode()
    with (
        _made("Dataset", "CreateFromMat", *_matrix(table), options, None) as examples,
        _made("Booster", "Create", _labelled(examples, label=target, weight=weight), options) as booster,
    ):
        for _ in range(rounds):
            _call("BoosterUpdateOneIter", booster, byref(c_int()))
        importance = np.zeros((2, len(table)))
        for kind, amounts in zip((_GAIN, _SPLITS), importance, strict=True):
            _call("BoosterFeatureImportance", booster, -1, kind, amounts.ctypes)
        return _text(booster), importance.T


def predicted(trees: str, table: Array) -> Array:
    """[example] for the [feature, example] `table`."""
    values = np.empty(table.shape[1])
    with _made("Booster", "LoadModelFromString", trees.encode(), byref(c_int())) as booster:
        asked = (_PLAIN_VALUES, *_ALL_ROUNDS, b"num_threads=1 verbose=-1")
        _call("BoosterPredictForMat", booster, *_matrix(table), *asked, byref(c_int64()), values.ctypes)
    return values


def _call(function: str, *arguments: Any) -> None:
    if getattr(library(), f"LGBM_{function}")(*arguments):
        raise RuntimeError(f"LightGBM: {library().LGBM_GetLastError().decode()}")


@contextmanager
def _made(kind: str, way: str, *arguments: Any) -> Iterator[c_void_p]:
    _call(kind + way, *arguments, byref(handle := c_void_p()))
    try:
        yield handle
    finally:
        _call(f"{kind}Free", handle)


def _matrix(table: Array) -> tuple[Any, ...]:
    return np.ascontiguousarray(table, np.float32).ctypes, _FLOAT32, table.shape[1], len(table), _BY_COLUMN


def _labelled(examples: c_void_p, **fields: Array) -> c_void_p:
    for name, values in fields.items():
        column = np.ascontiguousarray(values, np.float32)
        _call("DatasetSetField", examples, name.encode(), column.ctypes, len(column), _FLOAT32)
    return examples


def _text(booster: c_void_p, room: int = 2**20) -> str:
    text, needed = create_string_buffer(room), c_int64()
    _call("BoosterSaveModelToString", booster, *_ALL_ROUNDS, _SPLITS, c_int64(room), byref(needed), text)
    return text.value.decode() if needed.value <= room else _text(booster, needed.value)
