"""A model whose posterior is known exactly, and samplers for it that are right or wrong in a chosen way.

mu ~ normal(0, 1), with four observations of sd 1 for each of its elements.
"""

import numpy as np

N = 4
POSTERIOR_SD = (N + 1) ** -0.5


def simulator(size=()):
    def simulate(rng):
        mu = rng.normal(size=size)
        return {"mu": mu}, rng.normal(mu, 1, (N, *size))

    return simulate


def sampler(width=1.0, shift=0.0, rho=0.0, draws=250, chains=4):
    """Stationary AR(1) chains. `width` and `shift` are in posterior sds."""

    def fit(y, seed):
        noise = np.random.default_rng(seed).normal(size=(chains, draws, *y.shape[1:]))
        if rho:
            from scipy.signal import lfilter

            noise[:, 1:] *= np.sqrt(1 - rho**2)
            noise = lfilter([1], [1, -rho], noise, axis=1)
        return {"mu": y.sum(axis=0) / (N + 1) + POSTERIOR_SD * (shift + width * noise)}

    return fit
