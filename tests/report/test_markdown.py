from html import escape, unescape

import polars as pl
import pytest
from markdown_it import MarkdownIt

from storecast.report.markdown import markdown_table
from tests.report.samples import AWKWARD


@pytest.mark.parametrize(
    "text", [*AWKWARD, "![x](http://a.example/x)", "**a** _b_ `c` ~~d~~", "a\\|b", "&lt;", "Köln_Süd 1.5"]
)
def test_text_stays_text_once_the_markdown_is_rendered(text):
    renderer = MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"])
    html = renderer.render(markdown_table(pl.DataFrame({text: [text]})))
    for tag in ("th", "td"):
        cell = html.split(f"<{tag}>")[1].split(f"</{tag}>")[0]
        assert escape(unescape(cell), quote=False) == cell == escape(text, quote=False)


def test_an_address_is_not_left_to_become_a_link():
    assert "www.a" not in markdown_table(pl.DataFrame({"id": ["www.a.example"]}))


def test_numbers_blanks_and_line_breaks_keep_to_their_cells():
    table = markdown_table(pl.DataFrame({"id": ["a\nb", None], "value": [1234567.8, 0.123456]}))
    assert table.splitlines()[2:] == ["| a b | 1,234,568 |", "| – | 0.1235 |"]
