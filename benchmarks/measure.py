"""Wall time and peak memory of a whole process and its children, and a table to print them in."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("STORECAST_DATA", ROOT.parent / "shared" / "data")).resolve()
STORECAST = (sys.executable, "-m", "storecast")


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    output: str


def measure(*command: str | Path, env: Mapping[str, str] | None = None, status: int = 0) -> Cost:
    """Run `command`, which must exit with `status`. Memory is the peak sum over its processes, sampled."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [*map(str, command)],
            stdout=log,
            stderr=subprocess.STDOUT,
            cwd=ROOT,
            env={**os.environ, **(env or {})},
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
                )
            with suppress(psutil.TimeoutExpired):
                process.wait(0.05)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if process.returncode != status:
        raise RuntimeError(f"{command} exited with {process.returncode}:\n{output[-3000:]}")
    return Cost(seconds, peak / 1e9, output)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, printed row by row as the rows are measured."""
    print("| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|", flush=True)
    for row in rows:
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
