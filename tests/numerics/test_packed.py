import numpy as np
import pytest

from storecast.numerics import packed
from storecast.numerics.packed import Packed, built


@pytest.mark.parametrize("kind", [np.float64, np.float32, bool])
@pytest.mark.parametrize("seed", range(5))
def test_a_packed_matrix_is_indexed_like_the_plain_one(monkeypatch, kind, seed):
    monkeypatch.setattr(packed, "PART_CELLS", 1500)
    rng = np.random.default_rng(seed)
    # Parts differ in the type that holds them exactly.
    plain = rng.poisson(0.5, (23, 300)) * np.repeat([1, 70_001, 0.1], [8, 8, 7])[:, None]
    plain = np.where(rng.random(plain.shape) < 0.3, np.nan, plain).astype(kind)
    matrix = built(*plain.shape, plain.__getitem__)
    rows, columns = rng.integers(23, size=9), rng.integers(300, size=9)
    assert isinstance(matrix, Packed)
    for index in (
        np.s_[:],
        np.s_[4:4],
        np.s_[3:20, 5:9],
        np.s_[:, -1],
        np.s_[:, columns.reshape(3, 3)],
        np.s_[rows],
        np.s_[rng.random(23) < 0.5, :7],
        np.s_[rows, columns],
        np.s_[5],
    ):
        np.testing.assert_array_equal(matrix[index], plain[index], strict=True)
    np.testing.assert_array_equal(matrix.take(rows) == 0, plain[rows] == 0)


def test_equal_rows_are_stored_once(monkeypatch):
    monkeypatch.setattr(packed, "PART_CELLS", 200)
    rng = np.random.default_rng(0)
    plain = rng.random((5, 40), np.float32)[rng.integers(5, size=60)]
    matrix = built(*plain.shape, plain.__getitem__)
    assert matrix.values.size == matrix.take(np.arange(59, 0, -1)).values.size == 5 * 40
    np.testing.assert_array_equal(matrix[:], plain)
    np.testing.assert_array_equal(matrix[np.array([7, 7, 2])], plain[[7, 7, 2]])


def test_a_matrix_of_one_part_stays_plain():
    assert type(built(3, 4, np.ones((3, 4)).__getitem__)) is np.ndarray
