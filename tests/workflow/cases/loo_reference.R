# Writes loo_reference.json. Run from this folder: Rscript loo_reference.R
set.seed(1)
chains <- function(rho) sapply(1:2, function(chain) arima.sim(list(ar = rho), 251, sd = sqrt(1 - rho^2)))
y <- c(0.1, -1, 2.5, 6, 0.7, -12)
rho <- c(0.01, 0.5, 0.9, 0.3, -0.4, 0.01)
log_lik <- round(sapply(seq_along(y), function(i) dnorm(y[i], 0.4 * chains(rho[i]), log = TRUE), simplify = "array"), 5)
# Scaled, since R takes likelihoods that are all below 2e-16 for a constant.
efficiency <- function(x) loo::relative_eff(exp(sweep(x, 3, apply(x, 3, max))))
r_eff <- efficiency(log_lik)
loo <- loo::loo(log_lik, r_eff = r_eff, save_psis = TRUE)
waic <- loo::waic(log_lik)
difference <- loo::loo_compare(loo, loo::loo(log_lik * 1.1, r_eff = efficiency(log_lik * 1.1)))
jsonlite::write_json(list(
  log_lik = aperm(log_lik, 3:1), r_eff = r_eff, pareto_k = loo$diagnostics$pareto_k, n_eff = loo$diagnostics$n_eff,
  top_log_weights = t(apply(weights(loo$psis_object), 2, function(w) tail(sort(w), 40))),
  elpd_loo = loo$pointwise[, "elpd_loo"], p_loo = loo$pointwise[, "p_loo"], se_elpd_loo = loo$estimates[1, "SE"],
  elpd_waic = waic$pointwise[, "elpd_waic"], p_waic = waic$pointwise[, "p_waic"],
  elpd_diff = difference[2, "elpd_diff"], se_diff = difference[2, "se_diff"]
), "loo_reference.json", digits = 12, auto_unbox = TRUE)
