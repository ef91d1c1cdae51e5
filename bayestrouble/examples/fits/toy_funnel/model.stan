// A hierarchy with no data (Baribault and Collins 2023), so the right answer is the prior itself.
data {
  int<lower=1> N;
}
parameters {
  real mu;
  real<lower=0> sigma;
  vector[N] theta;
}
model {
  mu ~ normal(15, 5);
  sigma ~ gamma(1, 1);
  theta ~ normal(mu, sigma);
}
