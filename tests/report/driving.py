"""Using and reading a page in the browser."""

import numpy as np
import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def ask(page, query):
    expect(page.locator("#title")).not_to_be_empty()
    page.click("#search")
    page.keyboard.press("Control+a")
    page.keyboard.type(query)


def find(page, query, title):
    ask(page, query)
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text(title)


def drawn(page, selector):
    """Each line's name: its values and its colour."""
    script = """(canvas) => Chart.getChart(canvas).data.datasets.map(
        (line) => [line.label, line.data.map((value) => value ?? NaN), line.borderColor])"""
    lines = page.locator(f"{selector} canvas").evaluate(script)
    return {name: (np.array(values), colour) for name, values, colour in lines}


def cells(page, selector, column):
    return page.locator(f"{selector} tbody td:nth-child({column})").all_text_contents()


def numbers(texts):
    return [float(text.replace(",", "")) for text in texts]
