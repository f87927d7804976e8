from datetime import date

import pytest

from storecast.errors import InputError
from storecast.settings import parse_config

DATA = {"sales": "s.csv", "keys": ["store"], "date": "date", "target": "sales"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"known": ["sales"]}, "the target 'sales' is not known in advance"),
        ({"known": ["store"]}, "give 'store' no other role"),
        ({"group": "date"}, "give 'date' no other role"),
        ({"keys": ["store", "date"]}, "'date' is named twice"),
        ({"date": "as_of"}, "rename = "),
        ({"group": "q90"}, "rename = "),
        ({"encoding": "ansi-ish"}, "is not an encoding"),
        ({"date_format": "DD/MM/YYYY"}, "write it like"),
        ({"sum_to": "weekly", "frequency": "daily"}, "remove frequency"),
        ({"categorical": ["x"]}, "categorical names 'x'"),
        ({"exclude": [date(2020, 1, 1), date(2020, 2, 1)]}, "give a list of ranges"),
        ({"exclude": [[date(2020, 2, 1), date(2020, 1, 1)]]}, "swap its dates"),
        ({"tables": [{"path": "t.csv", "on": "town"}]}, "`on` names 'town'"),
        ({"tables": [{"path": "t.csv", "since": {"x": {"month": "m"}}}]}, "as month and year"),
        ({"tables": [{"paht": "t.csv"}]}, "Did you mean 'path'?"),
    ],
)
def test_settings_that_cannot_work_are_refused_with_the_fix(settings, message):
    with pytest.raises(InputError) as caught:
        parse_config({"data": DATA | settings, "forecast": {"horizon": 1, "models": "naive"}})
    assert message in str(caught.value)
