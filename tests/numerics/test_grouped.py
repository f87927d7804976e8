import numpy as np
import pytest

from storecast.numerics import grouped
from storecast.numerics.grouped import Grouped


@pytest.mark.parametrize("longest", [1, 5, 700])
def test_the_rows_of_some_groups_come_group_by_group_in_their_order(monkeypatch, longest):
    monkeypatch.setattr(grouped, "STRETCH", 1000)
    random = np.random.default_rng(longest)
    codes = np.repeat(random.integers(0, 30, 400, np.int32), random.integers(1, longest + 1, 400))
    groups = np.array([0, 3, 4, 17, 29, 31])
    rows, places = Grouped(codes, 32).rows(groups)
    assert rows.tolist() == [row for group in groups for row in np.flatnonzero(codes == group)]
    assert (groups[places] == codes[rows]).all()
