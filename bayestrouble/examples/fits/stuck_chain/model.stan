// A linear regression with two predictors.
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
  slope ~ normal(0, 5);
  sigma ~ normal(0, 10);
  y ~ normal(intercept + x * slope, sigma);
}
