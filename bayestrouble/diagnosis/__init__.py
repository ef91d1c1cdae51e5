"""Whether a fit failed, and why."""
