// Accuracy on an easy task. Both shapes stay above 1, so the prior on theta vanishes at each bound.
data {
  int<lower=1> J;                      // people
  int<lower=1> n;                      // trials each
  array[J] int<lower=0, upper=n> k;    // correct answers
}
parameters {
  real<lower=0> a;
  real<lower=0> b;
  vector<lower=0, upper=1>[J] theta;
}
model {
  a ~ gamma(1, 1);
  b ~ gamma(1, 1);
  theta ~ beta(1 + a, 1 + b);
  k ~ binomial(n, theta);
}
