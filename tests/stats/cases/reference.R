# Writes reference.json: draws of several kinds, and what R's posterior computes from them.
library(posterior)
set.seed(7)
ar <- function(n, m, phi) sapply(seq_len(m), function(chain) as.numeric(arima.sim(list(ar = phi), n)))
draws <- list(
  independent = matrix(rnorm(400), 100), sticky = ar(400, 2, 0.98), mild_odd = ar(101, 3, 0.6),
  antithetic = ar(100, 4, -0.7), one_chain = ar(301, 1, 0.8), heavy = matrix(rcauchy(400), 100),
  tied = round(ar(100, 4, 0.7)), apart = matrix(rnorm(400), 100) + rep(c(0, 0, 0, 3), each = 100),
  repeated = apply(ar(100, 4, 0.3), 2, function(x) x[cummax(seq_along(x) * c(1, runif(99) < 0.4))]),
  short = matrix(rnorm(52), 13)
)
statistics <- function(x) {
  x <- signif(x, 5)
  list(draws = t(x), expected = list(
    mean = mean(x), sd = sd(x), median = median(x), mad = mad(x),
    q5 = unname(quantile(x, 0.05)), q95 = unname(quantile(x, 0.95)),
    rhat = rhat(x), ess_bulk = ess_bulk(x), ess_tail = ess_tail(x), ess_mean = ess_mean(x), ess_sd = ess_sd(x),
    ess_median = ess_median(x), ess_mad = ess_median(abs(x - median(x))), ess_q20 = unname(ess_quantile(x, 0.2)),
    mcse_mean = mcse_mean(x), mcse_sd = mcse_sd(x), mcse_median = mcse_median(x),
    mcse_mad = 1.4826 * mcse_median(abs(x - median(x))), mcse_q20 = unname(mcse_quantile(x, 0.2))
  ))
}
jsonlite::write_json(lapply(draws, statistics), "reference.json", digits = NA, auto_unbox = TRUE)
