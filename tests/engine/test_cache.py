import os
import time
from pathlib import Path

import numpy as np
import pytest

from storecast.engine.cache import FitCache, read_arrays, write_arrays
from storecast.errors import InputError

OLD = time.time() - 100 * 86_400


def stored(store, key, written=None):
    location = store.fit(key * 32)
    write_arrays(location, {"forecast": np.ones(3)})
    path = Path(location.removeprefix("file://"))
    if written:
        os.utime(path, (written, written))
    return path


def test_the_staging_of_a_dead_run_goes_and_that_of_a_live_one_stays(tmp_path):
    dead, mine = tmp_path / "staging" / f"{int(time.time())}-{'a' * 32}", tmp_path / "staging/mine"
    for folder in (dead, mine):
        folder.mkdir(parents=True)
    with FitCache(str(tmp_path)) as live, FitCache(str(tmp_path)) as store:
        write_arrays(live.staged("p"), {"sales": np.ones(3)})
        store.clear_dead_runs()
        assert len(list(tmp_path.rglob("p.npz"))) == 1
    assert list(tmp_path.glob("staging/*")) == [mine]


def test_fits_go_when_long_unused_or_half_written_but_not_while_another_run_is_live(tmp_path):
    with FitCache(str(tmp_path)) as earlier:
        unused, asked_for, recent = stored(earlier, "a", OLD), stored(earlier, "b", OLD), stored(earlier, "c")
        assert earlier.has(earlier.fit("b" * 32))
    partial, mine = recent.with_name(f"{recent.name}.{'0' * 32}.partial"), recent.with_name("mine.npz")
    for file in (partial, mine):
        file.touch()
        os.utime(file, (OLD, OLD))
    with FitCache(str(tmp_path)) as store:
        with FitCache(str(tmp_path)):
            store.clear_unused_fits(60)
            assert unused.exists()
        store.clear_unused_fits(60)
    assert set(tmp_path.glob("fits/*")) == {asked_for, recent, mine}


def test_a_fit_that_lost_its_bytes_counts_as_missing(tmp_path):
    with FitCache(str(tmp_path)) as store:
        file = stored(store, "a")
        file.write_bytes(file.read_bytes()[:100])
        assert not store.has(store.fit("a" * 32))


def test_a_fit_with_bad_bytes_anywhere_counts_as_missing_or_reads_as_it_was(tmp_path):
    arrays = {"forecast": np.arange(50.0), "seconds": np.ones(1)}
    with FitCache(str(tmp_path)) as store:
        file, location = stored(store, "a"), store.fit("a" * 32)
        write_arrays(location, arrays)
        whole, rng = file.read_bytes(), np.random.default_rng(0)
        for at in range(0, len(whole) - 16, 3):
            file.write_bytes(whole[:at] + rng.bytes(16) + whole[at + 16 :])
            if store.has(location):
                np.testing.assert_equal(read_arrays(location), arrays)


def test_an_unknown_kind_of_address_names_the_setting():
    with pytest.raises(InputError, match=r"\[run\] work = 'bucket://work'"):
        FitCache("bucket://work")
