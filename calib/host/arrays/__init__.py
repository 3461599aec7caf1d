"""The core's work on whole NumPy arrays and frames. The core imports these only for those."""
