// Response times cannot be shorter than the delay, but the delay's declaration does not say so.
data {
  int<lower=1> N;
  vector<lower=0>[N] rt;
  vector[N] hard;
}
parameters {
  real<lower=0> delay;
  real log_rate;
  real slowing;
}
model {
  delay ~ normal(0.3, 0.2);
  log_rate ~ normal(1, 1);
  slowing ~ normal(0, 1);
  target += exponential_lpdf(rt - delay | exp(log_rate - slowing * hard));
}
