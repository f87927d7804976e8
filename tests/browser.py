"""Debian's Chromium under Playwright. Keep it open for one module at most: its event loop blocks others."""

import shutil
from contextlib import contextmanager

from tests.processes import program

_QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@contextmanager
def chromium():
    # The shell is the same engine without the browser's own windows, and takes a third less time.
    path = shutil.which("chromium-headless-shell") or program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()
