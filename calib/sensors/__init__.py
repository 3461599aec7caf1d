"""Calibrators that choose their own samples, and keep their last good result."""
