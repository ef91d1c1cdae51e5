real<lower=0.5, upper=1> phi;
phi ~ uniform(0.5, 1);
