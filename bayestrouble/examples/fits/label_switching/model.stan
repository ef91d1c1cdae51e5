// Two kinds of response, and nothing that says which is the first.
data {
  int<lower=1> N;
  vector[N] y;
}
parameters {
  vector[2] mu;
  real<lower=0> sigma;
  real<lower=0, upper=1> weight;
}
model {
  mu ~ normal(0, 5);
  sigma ~ lognormal(0, 0.5);
  weight ~ beta(3, 3);
  for (i in 1:N) {
    target += log_mix(weight, normal_lpdf(y[i] | mu[1], sigma), normal_lpdf(y[i] | mu[2], sigma));
  }
}
