"""Any small panel, in any supported form and row order, reads back the same."""

import gzip
import zipfile
from datetime import date

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from storecast.panel.periods import LAST_DAY, Periods
from tests.files import CLEAN, HEADER, dates, load, same, text

IDS = st.sampled_from(
    ["007", "7", "1E5", "NA", "Köln", "a/b", "..", "=1+1", "<b>", 'a "b", c', "x;y", "東京", "a\nb"]
)
MARKS = [("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ",")]
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y%m%d", "%Y-%m-%dT08:00:00+09:00"]


@st.composite
def panels(draw):
    frequency = draw(st.sampled_from(["daily", "weekly", "monthly"]))
    first = draw(st.dates(date(1995, 1, 1), date(2035, 1, 1)))
    if frequency == "monthly":
        periods = Periods(frequency, first.replace(day=1), draw(st.sampled_from([0, LAST_DAY])))
    else:
        periods = Periods(frequency, first, 6 * (frequency == "weekly"))
    keys = sorted(draw(st.sets(st.tuples(IDS, IDS), min_size=1, max_size=4)))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    sales = rng.integers(-5000, 900_000, (len(keys), draw(st.integers(15, 24)))) / 100
    sales[1:, 1:][rng.random(sales[1:, 1:].shape) < 0.2] = np.nan
    return keys, periods.dates(np.arange(sales.shape[1])).tolist(), sales


def save(frame, folder, kind, draw):
    if kind == "parquet":
        return frame.write_parquet(folder / "s.parquet")
    if kind == "xlsx":
        return frame.write_excel(folder / "s.xlsx")
    options = {
        "separator": draw(st.sampled_from(",;\t|")),
        "line_terminator": draw(st.sampled_from(["\n", "\r\n", "\r"])),
        "quote_style": draw(st.sampled_from(["necessary", "always"])),
        "include_bom": draw(st.booleans()),
    }
    if kind == "folder":
        return [
            part.write_csv(folder / f"{at}.csv", **options) for at, part in enumerate(frame.iter_slices(9))
        ]
    content = frame.write_csv(**options).encode()
    if kind == "zip":
        with zipfile.ZipFile(folder / "s.zip", "w") as archive:
            return archive.writestr("s.csv", content)
    return (folder / f"s.{kind}").write_bytes(gzip.compress(content) if kind == "gz" else content)


@settings(max_examples=150)
@given(panels(), st.sampled_from(["csv", "gz", "zip", "folder", "parquet", "xlsx"]), st.data())
def test_any_panel_in_any_form_reads_back_the_same(tmp_path_factory, panel, kind, data):
    keys, days, sales = panel
    draw, folder = data.draw, tmp_path_factory.mktemp("form")
    wide, spelled = draw(st.booleans()), draw(st.booleans())
    pattern, (thousands, decimal) = draw(st.sampled_from(DATE_FORMS)), draw(st.sampled_from(MARKS))
    marks = str.maketrans({",": thousands, ".": decimal})
    rows = [
        (
            *keys[row],
            f"{days[at]:{pattern}}" if wide or spelled else days[at],
            f"{value:,.2f}".translate(marks) if spelled else value,
        )
        for (row, at), value in np.ndenumerate(sales)
        if not np.isnan(value)
    ]
    frame = pl.DataFrame(rows, ["store", "item", "date", "sales"], orient="row")
    frame = frame.sample(fraction=1, shuffle=True, seed=draw(st.integers(0, 99)))
    save(frame.pivot("date", index=["store", "item"]) if wide else frame, folder, kind, draw)
    dataset = load(folder, sales=".", keys=["store", "item"], absent="unknown")
    assert (dataset.keys.rows(), dates(dataset)) == (keys, days)
    same(dataset.sales, sales)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 27), st.integers(-900, 9000)), max_size=60))
def test_summed_lines_equal_a_plain_loop(tmp_path_factory, lines):
    lines += [("a", 0, 1), ("a", 3, 1), ("b", 27, 1)]
    expected = np.zeros((2, 4))
    for store, day, cents in lines:
        expected["ab".index(store), day // 7] += cents
    rows = [f"{store},2024-04-{day + 1:02},{cents / 100}" for store, day, cents in lines]
    dataset = load(tmp_path_factory.mktemp("lines"), rows, sum_to="weekly", absent="zero")
    same(np.nan_to_num(dataset.sales), expected / 100)


@given(st.lists(st.sampled_from(["", "a", "b", "z", "7"]), min_size=12, max_size=12), st.integers(2, 5))
def test_later_rows_change_nothing_about_earlier_ones(tmp_path_factory, levels, length):
    levels[0] = "m"
    rows = [f"{row},{level},{level}" for row, level in zip(CLEAN, levels, strict=True)]
    whole, early = (
        load(tmp_path_factory.mktemp("rows"), text(part, HEADER + ",x,g"), known="x", group="g")
        for part in (rows, rows[:length] + rows[6 : 6 + length])
    )
    same(whole.known["x"].values[:, :length], early.known["x"].values)
    assert early.hierarchy.table[early.hierarchy.group][0] == whole.hierarchy.table[whole.hierarchy.group][0]
    assert early.periods == whole.periods
