"""Running sums of fixed size. Each kind owns its layout, its update and its merge.

Each per-sample function keeps its locals and stack within eleven words: MicroPython
puts a larger frame on the heap, at several times the cost.
"""
