import signal
import sys

import pytest

from tests.crashes import Backfill, fill_the_disk, interrupt, kill_a_worker


@pytest.fixture(scope="module")
def backfill(tmp_path_factory):
    return Backfill(tmp_path_factory.mktemp("crashes"))


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_a_signal_leaves_no_process_and_the_rerun_fits_only_what_is_missing(backfill, sent):
    interrupt(backfill, sent)
    assert 0 < backfill.recover() < backfill.jobs


def test_a_killed_worker_loses_nothing(backfill):
    kill_a_worker(backfill, "--no-prefect")
    assert backfill.recover() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it sets a limit on another process")
@pytest.mark.parametrize("after_fits", [0, 1], ids=["staging", "publishing"])
def test_a_full_disk_fails_in_a_sentence_and_keeps_the_earlier_output(backfill, after_fits):
    fill_the_disk(backfill, 4000, after_fits)
    assert (backfill.recover() == 0) == bool(after_fits)
