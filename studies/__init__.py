"""Recordings and simulations with known truth. The tests and the benchmarks both judge by them."""
