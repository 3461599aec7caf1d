"""Saved state and JSON calibrations, as `docs/formats.md` specifies them.

Each version of a format has a schema of its own, which knows nothing of today's classes.
Reading names a file's values by its version's schema, and migrates them one version at a time.
"""
