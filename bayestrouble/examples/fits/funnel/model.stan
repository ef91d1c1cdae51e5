// Eight schools (Rubin 1981), centred: each school's effect is drawn directly around mu.
data {
  int<lower=1> J;
  vector[J] y;             // estimated effect of coaching in each school
  vector<lower=0>[J] se;   // its standard error
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] theta;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 5);
  theta ~ normal(mu, tau);
  y ~ normal(theta, se);
}
