// A baseline and an effect for each of two conditions: three numbers to describe two means.
data {
  int<lower=1> N;
  array[N] int<lower=1, upper=2> condition;
  vector[N] y;
}
parameters {
  real baseline;
  vector[2] effect;
  real<lower=0> sigma;
}
model {
  baseline ~ normal(0, 1000);
  effect ~ normal(0, 1000);
  sigma ~ lognormal(0, 1);
  y ~ normal(baseline + effect[condition], sigma);
}
