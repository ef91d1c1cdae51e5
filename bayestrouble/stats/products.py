"""Sums of products between the rows of small matrices, without waking BLAS's threads.

On a busy machine, such as one that is sampling, those threads make a product of this size fifty times slower.
"""

import numpy as np

from bayestrouble.arrays import Floats

LARGEST_UNTHREADED = 200_000  # Multiplications in one call.


def products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right.T`."""
    length = left.shape[1]
    piece = max(min(LARGEST_UNTHREADED // max(len(left) * len(right), 1), 4096), 1)
    whole = length - length % piece
    stacked_left, stacked_right = (side[:, :whole].reshape(len(side), whole // piece, piece) for side in (left, right))
    pieces = stacked_left.transpose(1, 0, 2) @ stacked_right.transpose(1, 2, 0)
    return pieces.sum(axis=0) + left[:, whole:] @ right[:, whole:].T


def covariance(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return products(centred, centred) / rows.shape[1]


def correlation(rows: Floats) -> Floats:
    matrix = covariance(rows)
    return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
