import json
from pathlib import Path

import pymc as pm

data = json.loads(Path("data.json").read_text())

with pm.Model(coords={"school": list("ABCDEFGH")}):
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfNormal("tau", 5)
    theta = pm.Normal("theta", mu, tau, dims="school")
    pm.Normal("y", theta, data["se"], observed=data["y"], dims="school")
    fit = pm.sample(500, chains=4, cores=1, random_seed=1)

fit.to_netcdf("fit.nc")
