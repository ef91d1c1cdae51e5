// A normal mean with a known sd, whose posterior has a closed form.
data {
  int N;
  vector[N] y;
  real sigma;
  real m0;
  int work;     // Slows every step, for runs that a test must catch under way.
  real lowest;  // Set above all plausible means, it makes the run fail.
}
parameters {
  real mu;
}
model {
  int waste = 0;
  for (i in 1:work) waste = (31 * waste + i) % 1009;
  if (waste < 0 || mu < lowest) reject("mu is below the lowest");
  mu ~ normal(m0, 10);
  y ~ normal(mu, sigma);
}
generated quantities {
  array[N] real y_rep = normal_rng(rep_vector(mu, N), sigma);
}
