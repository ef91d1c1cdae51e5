// A linear regression whose second predictor is always 0, so that its slope keeps its prior.
data {
  int<lower=1> N;
  matrix[N, 2] x;
  vector[N] y;
}
parameters {
  real intercept;
  vector[2] slope;
  real<lower=0> sigma;
}
model {
  intercept ~ normal(0, 100);
  slope ~ cauchy(0, 2.5);
  sigma ~ normal(0, 10);
  y ~ normal(intercept + x * slope, sigma);
}
