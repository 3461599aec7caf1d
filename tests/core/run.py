"""Run the test functions of one file without pytest: run.py FILE [FLOAT_BITS].

With FLOAT_BITS, on CPython, the core has a board's arithmetic.
"""

import sys

# The modules that tests import from directly.
PARTS = "base sensors.selection sensors.window state state.results"


def use_board(bits):
    from strict_board import strict_board

    # One of the two boards has no viper, so that both integer kernels are checked.
    board = strict_board(bits, viper=bits == 32)
    for name in ["calib." + part for part in PARTS.split()]:
        sys.modules[name] = board.load(name, names=["*"])
    sys.modules["calib"] = board.calib


def main():
    if len(sys.argv) > 2:
        use_board(int(sys.argv[2]))
    scope = {"__name__": "tests", "__file__": sys.argv[1]}
    with open(sys.argv[1]) as file:
        exec(compile(file.read(), sys.argv[1], "exec"), scope)
    names = sorted(name for name in scope if name.startswith("test_"))
    assert names, "no tests"
    for name in names:
        print(name)
        scope[name]()
    print("all", len(names), "ran")


main()
