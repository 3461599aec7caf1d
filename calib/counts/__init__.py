"""What `counts=True` does for a line or a shape: exact `sums`, added to by either `kernel`."""
