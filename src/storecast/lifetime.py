"""When a process must end: with its parent, and by a deadline."""

import faulthandler
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context

log = logging.getLogger(__name__)

_GRACE = 30  # Seconds in which an overdue process may say why it ends.


def follow_parent(parent: int) -> "threading.Lock":
    """End this process when the process `parent` ends, however it does. Holding the lock puts that off."""
    reprieve = threading.Lock()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        with reprieve:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    return reprieve


@contextmanager
def deadline(minutes: float, tell: Callable[[str], object] = log.error) -> Iterator[None]:
    """End this process if the block outlasts `minutes`. An exception would not interrupt a native call."""

    def expire() -> None:
        try:
            tell(
                f"The run was stopped at its deadline of {minutes:g} minutes. Its finished fits are kept: "
                "run it again, or raise [run] deadline_minutes."
            )
        finally:
            os._exit(1)

    timer = threading.Timer(60 * minutes, copy_context().run, [expire])
    timer.daemon = True
    timer.start()
    # The timer needs the GIL, and this does not.
    faulthandler.dump_traceback_later(60 * minutes + _GRACE, exit=True, file=2)
    try:
        yield
    finally:
        timer.cancel()
        faulthandler.cancel_dump_traceback_later()
