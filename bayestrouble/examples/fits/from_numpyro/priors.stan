real<lower=0> tau;
mu ~ normal(0, 5);
tau ~ normal(0, 5);
eta ~ std_normal();
