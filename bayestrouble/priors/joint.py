"""Priors on a whole simplex or correlation matrix. Values have their elements first and the draws last."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special as sp

from bayestrouble.arrays import Floats
from bayestrouble.priors.families import POSITIVE, Domain, Formula

TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class JointFamily:
    parameters: dict[str, Domain]
    axes: int  # How many of the target's last axes make one value.
    log_density: Formula
    # The quantities in (0, 1) whose logarithms the density is linear in, each with a beta marginal under the prior:
    # `(values, alpha, beta)`. They are where a change of prior can reach past the draws.
    margins: Formula


def _dirichlet(x: Floats, alpha: Floats) -> Floats:
    alpha = np.broadcast_to(alpha, x.shape)
    terms = (alpha - 1) * np.log(np.maximum(x, TINY)) - sp.gammaln(alpha)
    return terms.sum(axis=-2) + sp.gammaln(alpha.sum(axis=-2))


def _dirichlet_margins(x: Floats, alpha: Floats) -> tuple[Any, Any, Any]:
    alpha = np.broadcast_to(alpha, x.shape)
    return x, alpha, alpha.sum(axis=-2, keepdims=True) - alpha


def _lkj_constant(size: int, eta: Floats) -> Floats:
    """Lewandowski, Kurowicka and Joe (2009), equation 16."""
    total = np.zeros_like(eta)
    for rest in range(1, size):
        shape = eta + (rest - 1) / 2
        total = total - rest * ((2 * shape - 1) * np.log(2) + sp.betaln(shape, shape))
    return total


def _diagonal(factor: Floats) -> Floats:
    return np.maximum(np.einsum("...iis->...is", factor), TINY)


def _lkj_cholesky(factor: Floats, eta: Floats) -> Floats:
    size = factor.shape[-2]
    powers = size - np.arange(1, size + 1)[:, None] + 2 * eta - 2
    return (powers * np.log(_diagonal(factor))).sum(axis=-2) + _lkj_constant(size, eta)


def _determinants(matrix: Floats) -> Floats:
    """Of the leading blocks of size 1, 2, ..."""
    stacked = np.moveaxis(matrix, -1, -3)
    blocks = [np.linalg.det(stacked[..., :size, :size]) for size in range(1, matrix.shape[-2] + 1)]
    return np.maximum(np.stack(blocks, axis=-2), TINY)


def _lkj(matrix: Floats, eta: Floats) -> Floats:
    log_determinant = np.linalg.slogdet(np.moveaxis(matrix, -1, -3))[1]
    return (eta - 1) * np.maximum(log_determinant, np.log(TINY)) + _lkj_constant(matrix.shape[-2], eta)


def _lkj_margins(unexplained: Floats, eta: Floats) -> tuple[Any, Any, Any]:
    """`unexplained` is the share of each variable's variance that those before it leave, from the second on."""
    earlier = np.arange(1, unexplained.shape[-2] + 1)[:, None]
    return unexplained, eta + (len(earlier) - earlier) / 2, earlier / 2


def _matrix_margins(matrix: Floats, eta: Floats) -> tuple[Any, Any, Any]:
    blocks = _determinants(matrix)
    return _lkj_margins(blocks[..., 1:, :] / blocks[..., :-1, :], eta)


JOINT: dict[str, JointFamily] = {
    "dirichlet": JointFamily({"alpha": POSITIVE}, 1, _dirichlet, _dirichlet_margins),
    "lkj_corr": JointFamily({"eta": POSITIVE}, 2, _lkj, _matrix_margins),
    "lkj_corr_cholesky": JointFamily(
        {"eta": POSITIVE}, 2, _lkj_cholesky, lambda factor, eta: _lkj_margins(_diagonal(factor)[..., 1:, :] ** 2, eta)
    ),
}
