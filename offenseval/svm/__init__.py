"""Fitting, the fast solver, metrics and intervals."""
