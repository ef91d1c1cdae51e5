"""Each family's arguments for the tests, and the same distribution in SciPy's parameterisation."""

import numpy as np
from scipy import stats

# Stan name: (SciPy's distribution from Stan's arguments, sets of arguments)
CASES = {
    "normal": (stats.norm, [(0.3, 1.7), (-400, 0.01)]),
    "std_normal": (stats.norm, [(), ()]),
    "student_t": (stats.t, [(4.5, -1, 2.5), (0.8, 3, 0.2)]),
    "cauchy": (stats.cauchy, [(0.5, 2.5), (-30, 0.1)]),
    "double_exponential": (stats.laplace, [(1, 0.6), (-2, 30)]),
    "logistic": (stats.logistic, [(-0.4, 1.3), (50, 0.2)]),
    "gumbel": (stats.gumbel_r, [(0.7, 2.1), (-8, 0.3)]),
    "skew_normal": (lambda xi, omega, alpha: stats.skewnorm(alpha, xi, omega), [(0.2, 1.4, 3), (5, 0.5, -1.5)]),
    "exp_mod_normal": (
        lambda mu, sigma, rate: stats.exponnorm(1 / (sigma * rate), mu, sigma),
        [(1, 0.5, 0.8), (-3, 2, 1)],
    ),
    "lognormal": (lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)), [(0.4, 0.7), (-3, 2)]),
    "exponential": (lambda rate: stats.expon(scale=1 / rate), [(2.5,), (0.01,)]),
    "gamma": (lambda shape, rate: stats.gamma(shape, scale=1 / rate), [(3.2, 0.6), (0.4, 7)]),
    "inv_gamma": (lambda shape, scale: stats.invgamma(shape, scale=scale), [(4.2, 2.6), (0.7, 0.3)]),
    "chi_square": (stats.chi2, [(5.5,), (1,)]),
    "inv_chi_square": (lambda nu: stats.invgamma(nu / 2, scale=0.5), [(9,), (3,)]),
    "scaled_inv_chi_square": (lambda nu, s: stats.invgamma(nu / 2, scale=nu * s**2 / 2), [(8, 1.7), (1.5, 0.2)]),
    "weibull": (lambda shape, scale: stats.weibull_min(shape, scale=scale), [(2.3, 1.6), (0.6, 20)]),
    "rayleigh": (lambda sigma: stats.rayleigh(scale=sigma), [(1.9,), (0.02,)]),
    "frechet": (lambda shape, scale: stats.invweibull(shape, scale=scale), [(4.4, 1.6), (0.9, 5)]),
    "loglogistic": (lambda scale, shape: stats.fisk(shape, scale=scale), [(1.8, 4.3), (6, 0.7)]),
    "pareto": (lambda least, shape: stats.pareto(shape, scale=least), [(0.6, 4.1), (10, 1.5)]),
    "pareto_type_2": (lambda mu, scale, shape: stats.lomax(shape, mu, scale), [(1, 2.2, 4.6), (3, 0.5, 0.8)]),
    "beta": (stats.beta, [(2.4, 5.1), (0.5, 0.7)]),
    "beta_proportion": (lambda mu, kappa: stats.beta(mu * kappa, (1 - mu) * kappa), [(0.3, 9), (0.8, 2.5)]),
    "uniform": (lambda low, high: stats.uniform(low, high - low), [(-2, 3.5), (100, 100.5)]),
}
EACH = [(family, arguments) for family, (_, sets) in CASES.items() for arguments in sets]


def reference(family, arguments):
    return CASES[family][0](*arguments)
