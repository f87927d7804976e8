import logging
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from storecast.engine.jobs import Job
from storecast.engine.progress import Progress
from storecast.models.baselines.naive import Naive
from storecast.models.baselines.seasonal_naive import SeasonalNaive
from tests.chain import Chain


def jobs(model, count, cost):
    return [Job(f"job {number}", model, "", "", cost) for number in range(count)]


def test_a_model_that_would_take_hours_is_named_in_a_warning_before_any_job_ends(caplog):
    with Progress(jobs(Naive(), 10, 1) + jobs(SeasonalNaive(), 20, 1800), workers=2):
        (record,) = caplog.records
    assert record.levelno == logging.WARNING
    assert "about 5.0 h to go, most of it for seasonal_naive" in record.message


def test_a_slow_job_raises_the_estimate_of_its_own_model_only():
    slow = jobs(Naive(), 11, 99)
    progress = Progress(slow + jobs(SeasonalNaive(), 4, 5), workers=2)
    progress.finish(slow[0], 999)
    assert progress.remaining() == pytest.approx({"naive": 10 * 990 / 2, "seasonal_naive": 10})


@pytest.mark.parametrize("terminal", [True, False])
def test_a_terminal_gets_a_bar_and_a_log_plain_lines(tmp_path, terminal):
    reader, writer = pty.openpty() if terminal else os.pipe()
    command = [sys.executable, "-m", "storecast", "forecast", Chain.at(tmp_path).config, "--no-prefect"]
    shown = b""
    with subprocess.Popen(command, stderr=writer, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(writer)
        with suppress(OSError):
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert process.returncode == 0
    assert b"at a time: about" in shown
    assert ("━".encode() in shown) == (b"\x1b" in shown) == terminal
