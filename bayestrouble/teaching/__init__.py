"""Small samplers and simulations for learning how MCMC works. Real fitting stays with Stan."""
