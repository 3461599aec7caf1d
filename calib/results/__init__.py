"""What fits and calibrators give: named numbers, and the one formula that applies them.

The formulas use only arithmetic and `clamp`, so the host runs the very same ones on whole
columns, and on symbols to write them out as C.
"""
