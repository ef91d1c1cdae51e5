"""The widgets. A view knows the posterior, and never another view."""
