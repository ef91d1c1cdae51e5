"""Every limit that a check applies (Vehtari et al. 2021; Betancourt 2016)."""

RHAT = 1.01
ESS_PER_CHAIN = 100
BFMI_FAILS = 0.2
BFMI_WARNS = 0.3
