"""Models import their libraries on first use, which may be on several threads at once."""

from ctypes import CDLL
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

IMPORTING = Lock()
"""Hold it while importing. scikit-learn's modules import each other in a circle, so two threads that enter the circle
at different points can each be handed a half-loaded module."""


@cache
def check_openmp() -> None:
    """Raise ValueError if LightGBM's native library does not load. Importing LightGBM itself would take a second."""
    package = find_spec("lightgbm")
    for library in Path((package and package.origin) or "").parent.glob("lib/lib_lightgbm.*"):
        try:
            CDLL(str(library))
        except OSError as error:
            raise ValueError(
                "LightGBM needs the OpenMP library. Install it with `brew install libomp` on a Mac, `apt install "
                f"libgomp1` on Debian or Ubuntu, or `dnf install libgomp` on Fedora. The loader said: {error}"
            ) from None
