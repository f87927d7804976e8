"""Debian's Chromium under Playwright. Keep it open for one module at most: its event loop blocks others."""

import os
import shutil
from contextlib import contextmanager

import pytest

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
    program = shutil.which("chromium")
    if program is None:
        (pytest.fail if os.environ.get("STORECAST_NO_SKIPS") else pytest.skip)("no chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()
