import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storecast.panel.hierarchy import Hierarchy
from tests.files import load, text
from tests.synthetic import make_panel

ROWS = st.lists(st.tuples(*[st.sampled_from(["b", "10", "2", "É", None])] * 3), max_size=12)


@given(ROWS, st.lists(st.sampled_from("abc"), unique=True))
def test_series_share_a_code_exactly_where_they_agree_in_the_columns(rows, names):
    table = pl.DataFrame(rows, dict.fromkeys("abc", pl.String), orient="row")
    labels, codes = Hierarchy(table, ("a",)).by(*names)
    values = [tuple(row[name] for name in names) for row in table.iter_rows(named=True)]
    distinct = sorted(set(values), key=lambda row: [value or "" for value in row])
    assert codes.tolist() == [distinct.index(row) for row in values]
    assert labels.rows() == (distinct if names else [])


@pytest.mark.parametrize(("keys", "stores"), [(["item", "shop"], [0, 1, 0]), (["sku"], [0, 0, 0])])
def test_a_panel_takes_its_stores_from_the_key_that_names_them(tmp_path, keys, stores):
    rows = [f"{ids},2024-01-{day:02},5" for ids in ("a,x,1", "a,y,2", "b,x,3") for day in range(1, 20)]
    panel = make_panel(load(tmp_path, text(rows, "item,shop,sku,date,sales"), keys=keys))
    assert panel.store.tolist() == stores
    assert panel.take(np.array([1])).store.tolist() == stores[1:2]
