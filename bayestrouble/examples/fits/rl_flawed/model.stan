// A delta-rule learner with decay (Baribault and Collins 2023). Subjects vary as truncated normals.
data {
  int<lower=1> S;  // subjects
  int<lower=1> B;  // blocks
  int<lower=1> N;  // trials in a block
  array[S, B, N] int<lower=1, upper=3> choice;
  array[S, B, N] int<lower=0, upper=1> reward;
  real<lower=0, upper=1> eps;  // lapse rate
}
parameters {
  real<lower=0> mu_beta;
  real<lower=0> sigma_beta;
  real<lower=0, upper=1> mu_alpha;
  real<lower=0, upper=1> sigma_alpha;
  real<lower=0, upper=1> mu_phi;
  real<lower=0, upper=1> sigma_phi;
  vector<lower=0>[S] beta;            // inverse temperature
  vector<lower=0, upper=1>[S] alpha;  // learning rate
  vector<lower=0, upper=1>[S] phi;    // decay
}
model {
  mu_beta ~ normal(10, 5);
  sigma_beta ~ normal(0, 5);
  mu_alpha ~ uniform(0, 1);
  sigma_alpha ~ normal(0, 0.5);
  mu_phi ~ uniform(0, 1);
  sigma_phi ~ normal(0, 0.5);
  beta ~ normal(mu_beta, sigma_beta) T[0, ];
  alpha ~ normal(mu_alpha, sigma_alpha) T[0, 1];
  phi ~ normal(mu_phi, sigma_phi) T[0, 1];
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
