// Eight schools (Rubin 1981), non-centred: the sampler moves eta, whose prior does not depend on tau.
data {
  int<lower=1> J;
  vector[J] y;             // estimated effect of coaching in each school
  vector<lower=0>[J] se;   // its standard error
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] eta;
}
transformed parameters {
  vector[J] theta = mu + tau * eta;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 5);
  eta ~ std_normal();
  y ~ normal(theta, se);
}
generated quantities {
  array[J] real y_rep = normal_rng(theta, se);
  vector[J] log_lik;
  for (j in 1:J) {
    log_lik[j] = normal_lpdf(y[j] | theta[j], se[j]);
  }
}
