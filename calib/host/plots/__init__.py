"""Pictures of a log and its calibration, or of a log that was refused."""
