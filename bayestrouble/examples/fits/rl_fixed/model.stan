// The same learner. Subjects vary as a Gamma and two Betas, whose shapes stay above 1 and so avoid the bounds.
data {
  int<lower=1> S;  // subjects
  int<lower=1> B;  // blocks
  int<lower=1> N;  // trials in a block
  array[S, B, N] int<lower=1, upper=3> choice;
  array[S, B, N] int<lower=0, upper=1> reward;
  real<lower=0, upper=1> eps;  // lapse rate
}
parameters {
  real<lower=0> b1;
  real<lower=0> mu_beta;
  real<lower=0> a1;
  real<lower=0> a2;
  real<lower=0> p1;
  real<lower=0> p2;
  vector<lower=0>[S] beta;            // inverse temperature
  vector<lower=0, upper=1>[S] alpha;  // learning rate
  vector<lower=0, upper=1>[S] phi;    // decay
}
model {
  b1 ~ gamma(5, 1);
  mu_beta ~ normal(7.5, 2.5);
  a1 ~ gamma(2, 1);
  a2 ~ gamma(5, 1);
  p1 ~ gamma(1, 1);
  p2 ~ gamma(5, 1);
  beta ~ gamma(1 + b1, (1 + b1) / mu_beta);
  alpha ~ beta(1 + a1, 1 + a2);
  phi ~ beta(1 + p1, 1 + p2);
  for (s in 1:S) {
    real keep = 1 - phi[s];
    for (b in 1:B) {
      array[3] real Q = rep_array(0.0, 3);
      for (t in 1:N) {
        int c = choice[s, b, t];
        int o1 = c % 3 + 1;
        int o2 = o1 % 3 + 1;
        // The softmax probability of the chosen arm, mixed with a lapse.
        real odds = exp(beta[s] * (Q[o1] - Q[c])) + exp(beta[s] * (Q[o2] - Q[c]));
        target += log((1 - eps) / (1 + odds) + eps / 3);
        Q[c] += alpha[s] * (reward[s, b, t] - Q[c]);
        for (k in 1:3) {
          Q[k] *= keep;
        }
      }
    }
  }
}
