import pytest

from storecast.engine.cache import FitCache
from storecast.errors import RunError
from storecast.shards.shelf import Shelf


def test_what_another_writer_put_in_a_values_place_is_not_unpickled(tmp_path):
    with FitCache(str(tmp_path)) as cache:
        ours, theirs = Shelf(cache), Shelf(cache)
        ours["plan"] = {"rows": [1, 2]}
        (own,) = tmp_path.rglob("*.npz")
        assert ours["plan"] == {"rows": [1, 2]}
        theirs["plan"] = "something else"
        (other,) = set(tmp_path.rglob("*.npz")) - {own}
        other.replace(own)
        with pytest.raises(RunError, match="was changed"):
            ours["plan"]
