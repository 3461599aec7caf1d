"""Accumulators, which take samples into sums, and the solvers that turn sums into results."""
