// Each person either guesses or answers correctly at the rate phi. The group z is summed out of the density.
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
  for (i in 1:P) {
    target += log_mix(0.5, binomial_lpmf(k[i] | n, phi), binomial_lpmf(k[i] | n, 0.5));
  }
}
generated quantities {
  vector[P] informed;  // the probability that z is 1, given phi
  vector[P] log_lik;
  array[P] int k_rep;
  for (i in 1:P) {
    real knows = binomial_lpmf(k[i] | n, phi);
    real guesses = binomial_lpmf(k[i] | n, 0.5);
    informed[i] = inv_logit(knows - guesses);
    log_lik[i] = log_mix(0.5, knows, guesses);
    k_rep[i] = binomial_rng(n, bernoulli_rng(informed[i]) ? phi : 0.5);
  }
}
