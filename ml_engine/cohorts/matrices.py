"""Many vectors at once."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from ml_engine.cohorts.suppression import SMALLEST
from ml_engine.cohorts.vectors import IN_ORDER, Vector


def matrix_of(vectors: Sequence[Vector]) -> csr_array:
    columns = np.fromiter(chain.from_iterable(vectors), np.int32) - 1
    starts = np.cumsum([0, *map(len, vectors)], dtype=np.int32)
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(vectors), len(IN_ORDER)))


def common_factors(matrix: csr_array, patients: np.ndarray) -> list[int]:
    """The columns that enough patients have for their weights to be shown."""
    by_factor = matrix.tocsc()
    rows = np.split(by_factor.indices, by_factor.indptr[1:-1])
    return [column for column, each in enumerate(rows) if len(np.unique(patients[each])) >= SMALLEST]
