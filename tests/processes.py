"""Programs that a test starts on loopback, and stops."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

STORECAST = (sys.executable, "-m", "storecast")
PATIENCE = 240  # Seconds; generous, since the machine may be busy.


def program(name):
    found = shutil.which(name)
    if found is None:
        (pytest.fail if os.environ.get("STORECAST_NO_SKIPS") else pytest.skip)(f"no {name} on the PATH")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def environment(home, **settings):
    """Without the user's own Prefect, and with this Python's programs first on the PATH."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "AWS_"))}
    own.pop("STORECAST_REPORTS_URL", None)
    path = f"{Path(sys.executable).parent}{os.pathsep}{own['PATH']}"
    return own | {"PREFECT_HOME": str(home), "PREFECT_RUNNER_POLL_FREQUENCY": "1", "PATH": path, **settings}


def until(condition, pause=0.1):
    """The first true value of `condition()`."""
    end = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(pause)
    return value


def alive(processes):
    def runs(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if runs(process)]


@contextmanager
def started(command, log, **options):
    """The running process, with its output in the file `log`. On exit it is stopped, with its children."""
    with Path(log).open("a") as output:
        process = psutil.Popen(
            [*map(str, command)],
            stdout=output,
            stderr=subprocess.STDOUT,
            # A shell's background jobs ignore Ctrl-C, and their children would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
    try:
        yield process
    except BaseException:
        print(Path(log).read_text()[-6000:])
        raise
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            process.terminate()
            with suppress(psutil.TimeoutExpired):
                process.wait(30)
            for member in alive(family):
                member.kill()


def finish(*arguments, env=None, **options):
    """Run storecast to its end."""
    command = [*STORECAST, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=PATIENCE, **options)
