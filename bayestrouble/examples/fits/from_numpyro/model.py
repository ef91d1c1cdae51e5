import json
from pathlib import Path

import arviz as az
import jax
import numpy as np
import numpyro
from numpyro.distributions import HalfNormal, Normal
from numpyro.infer import MCMC, NUTS

data = json.loads(Path("data.json").read_text())


def model(se: np.ndarray, y: np.ndarray) -> None:
    mu = numpyro.sample("mu", Normal(0, 5))
    tau = numpyro.sample("tau", HalfNormal(5))
    with numpyro.plate("school", len(se)):
        eta = numpyro.sample("eta", Normal(0, 1))
        numpyro.sample("y", Normal(mu + tau * eta, se), obs=y)


mcmc = MCMC(NUTS(model, target_accept_prob=0.95), num_warmup=1000, num_samples=500, num_chains=4)
mcmc.run(jax.random.key(1), np.array(data["se"]), np.array(data["y"]), extra_fields=["energy", "num_steps"])

az.from_numpyro(mcmc, log_likelihood=False).to_netcdf("fit.nc")
