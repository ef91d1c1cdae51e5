"""The classroom's widgets: the sampler playground, island hopping and the quiz."""
