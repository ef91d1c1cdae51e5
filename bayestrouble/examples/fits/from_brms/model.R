library(brms)

data <- jsonlite::fromJSON("data.json")
schools <- data.frame(school = LETTERS[1:8], y = data$y, se = data$se)

fit <- brm(
  y | se(se) ~ 1 + (1 | school), schools,
  prior = prior(normal(0, 5), class = Intercept) + prior(normal(0, 5), class = sd),
  warmup = 1000, iter = 1500, control = list(adapt_delta = 0.95), seed = 1
)

# brms leaves the sampler's statistics out of its draws, and the divergences with them.
sampler <- do.call(rbind, rstan::get_sampler_params(fit$fit, inc_warmup = FALSE))
draws <- cbind(as.data.frame(as_draws_df(fit)), sampler)
write.csv(signif(draws, 6), gzfile("fit.csv.gz"), row.names = FALSE)
