import bayestrouble as bt

PROGRAM = """
data { int N; vector[N] y; real sigma; }
parameters { real mu; }
model { mu ~ normal(0, 1); y ~ normal(mu, sigma); }
"""


def simulator(claimed_sigma):
    def simulate(rng):
        mu = rng.normal()
        return {"mu": mu}, {"N": 5, "y": rng.normal(mu, 1, 5), "sigma": claimed_sigma}

    return simulate


def test_a_stan_model_is_calibrated_until_it_is_told_the_wrong_noise(cmdstan, tmp_path):
    model = bt.Model(PROGRAM)
    right = bt.calibrate(simulator(1.0), model, n=30, seed=1, folder=tmp_path)
    assert right.passed
    assert not right.failed_checks
    assert right.fit(4)["mu"].mean() == right.outcomes.records[4]["mean"][0]
    assert bt.calibrate(simulator(0.2), model, n=30, seed=1).shapes == {"mu": "too narrow"}
    assert bt.calibrate(simulator(1.0), bt.Model(PROGRAM), n=30, folder=tmp_path, wait=False).resumed == 30
