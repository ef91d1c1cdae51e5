// The rival to two groups: everyone answers correctly at the same rate.
data {
  int<lower=1> P;                      // people
  int<lower=1> n;                      // questions
  array[P] int<lower=0, upper=n> k;    // correct answers
}
parameters {
  real<lower=0.5, upper=1> phi;
}
model {
  phi ~ uniform(0.5, 1);
  k ~ binomial(n, phi);
}
generated quantities {
  vector[P] log_lik;
  array[P] int k_rep;
  for (i in 1:P) {
    log_lik[i] = binomial_lpmf(k[i] | n, phi);
    k_rep[i] = binomial_rng(n, phi);
  }
}
