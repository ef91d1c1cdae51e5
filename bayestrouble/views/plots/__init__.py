"""Diagnostic plots of computed numbers. Each view offers a few kinds of plot, and follows its posterior."""
