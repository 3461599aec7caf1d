"""Calibrators, which choose their own samples and keep their last good result.

Each has two halves. The first reduces every reading to a summary, in a few operations, and
decides nothing. The second learns from that summary, a few times a second at most, and holds
every decision.
"""
