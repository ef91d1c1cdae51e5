real<lower=0> sd_school__Intercept;
b_Intercept ~ normal(0, 5);
sd_school__Intercept ~ normal(0, 5);
