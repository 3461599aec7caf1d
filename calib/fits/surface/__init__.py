"""The solver for shapes: `cloud`, `quadric`, `geometry`, `uncertainty` and `quality`, in turn.

`solve` joins them. `radial` and `posterior` are the other estimators for circles and spheres.
"""
