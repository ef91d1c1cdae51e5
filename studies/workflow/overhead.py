"""What a calibration study costs beyond CmdStan itself, in CPU time. It needs CmdStan, and Linux or macOS.

    python -m studies.workflow.overhead [FITS]

The same study runs twice. In this process, CmdStan is all that child processes do, which gives its time.
On the default workers, everything beyond that time is ours, their start-up included.
"""

import resource
import sys

import numpy as np
from scipy.special import expit

import bayestrouble as bt

PROGRAM = """
data { int J; int T; matrix[T, J] x; array[J, T] int y; }
parameters { real mu; real<lower=0> tau; real b; vector[J] z; }
transformed parameters { vector[J] a = mu + tau * z; }
model {
  mu ~ normal(0, 1); tau ~ normal(0, 1); b ~ normal(0, 1); z ~ std_normal();
  for (j in 1:J) y[j] ~ bernoulli_logit(a[j] + b * x[:, j]);
}
"""


def simulator(subjects, trials):
    def simulate(rng):
        mu, tau, b = rng.normal(), abs(rng.normal()), rng.normal()
        a, x = rng.normal(mu, tau, subjects), rng.normal(size=(trials, subjects))
        y = (rng.random(x.shape) < expit(a + b * x)).T.astype(np.int64)
        return {"mu": mu, "tau": tau, "b": b, "a": a}, {"J": subjects, "T": trials, "x": x, "y": y}

    return simulate


def cpu():
    return np.array([sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)])


def main(fits):
    model = bt.Model(PROGRAM)
    model.compile()
    for subjects, trials in [(4, 5), (20, 50)]:
        spent = []
        for workers in (1, None):
            before = cpu()
            bt.calibrate(simulator(subjects, trials), model, fits, 1, workers=workers)
            spent.append(cpu() - before)
        (ours, cmdstan), pooled = spent[0], spent[1].sum()
        print(
            f"{subjects} subjects × {trials} trials: CmdStan {cmdstan / fits:.2f} s a fit; ours {ours / fits:.3f} s "
            f"({ours / cmdstan:.1%}) in this process, and {pooled / cmdstan - 1:.1%} on workers",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
