import errno

import pytest
from prefect.states import Failed

from storecast.tasks.fit import may_pass


@pytest.mark.parametrize(
    ("error", "retried"),
    [
        (ConnectionResetError(), True),
        (OSError(errno.ESTALE, "stale file handle"), True),
        (OSError(errno.ENOSPC, "no space"), False),
        (PermissionError(), False),
        (ValueError(), False),
    ],
)
def test_a_fit_is_retried_only_for_a_fault_that_may_pass(error, retried):
    assert may_pass(None, None, Failed(data=error)) is retried
