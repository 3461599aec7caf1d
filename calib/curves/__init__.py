"""Polynomials, regressions, thermistors and power laws.

`fits` and `logarithmic` have the fits. Their `sums` are a triangular `factor`.
"""
