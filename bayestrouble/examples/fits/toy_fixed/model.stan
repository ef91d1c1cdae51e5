// The same distribution as the toy funnel, non-centred.
data {
  int<lower=1> N;
}
parameters {
  real mu;
  real<lower=0> sigma;
  vector[N] eta;
}
transformed parameters {
  vector[N] theta = mu + sigma * eta;
}
model {
  mu ~ normal(15, 5);
  sigma ~ gamma(1, 1);
  eta ~ std_normal();
}
