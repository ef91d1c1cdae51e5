"""Checks of the model, once the sampler is trusted: prediction, recovery, calibration and comparison."""
