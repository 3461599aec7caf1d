"""Files saved by each release, by a host and by a 32-bit board. They must never be regenerated.

`format1.json` has what release 0.1.0 itself read from each file, under today's names, and the
result that it reached after `lessons.teach`.
"""

import json
import os
from array import array

from kit import SINGLE, answer, near
from lessons import teach

import calib

FOLDER = __file__.rsplit("/", 2)[0] + "/fixtures/"
# A calibrator need not learn just as its release did. These are small beside its readings' noise.
TOLERANCES = {"accel": 0.003, "gyro": 0.02, "drift": 0.01, "mag": 0.2, "mag_counts": 20}


def expectations():
    with open(FOLDER + "format1.json") as file:
        expected = json.load(file)
    assert sorted(expected) == sorted(os.listdir(FOLDER + "format1"))
    return [(name, calib.load(FOLDER + "format1/" + name), expected[name]) for name in expected]


def check(got, expected, share, path):
    """A dictionary stands for an object's attributes. Floats agree to a `share` of their size."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            found = got[name] if isinstance(got, dict) else getattr(got, name)
            check(found, value, share, path + "." + name)
    elif isinstance(expected, list):
        assert isinstance(got, (list, tuple, array)) and len(got) == len(expected), path
        for index, value in enumerate(expected):
            check(got[index], value, share, "%s[%d]" % (path, index))
    elif isinstance(expected, float):
        assert abs(got - expected) <= share * abs(expected) + 1e-37, (path, got, expected)
    else:
        assert got == expected and type(got) is type(expected), (path, got, expected)


def test_every_field_of_every_file_has_its_value():
    for name, thing, expected in expectations():
        assert type(thing).__name__ == expected["class"]
        fields = expected["fields"]
        if "result" in fields:  # The rest of a calibrator's were that release's inner workings.
            fields = {name: fields[name] for name in ("options", "result", "skipped")}
        check(thing, fields, 2e-6 if SINGLE else 1e-15, name)


def test_every_file_carries_on_learning_as_its_release_did():
    taught = 0
    for name, thing, expected in expectations():
        if "taught" in expected:
            before, count = getattr(thing, "result", None), expected["taught"].pop("count")
            result, tolerance = teach(name, thing).solve(), 0.01 if SINGLE else 1e-8
            if before:
                assert repr(result) != repr(before) and 0.85 < result.count / count < 1.15, name
                tolerance = TOLERANCES[name.rsplit("_", 1)[0]]
            else:
                assert result.count == count, name
            for field, values in expected["taught"].items():
                near(getattr(result, field), values, tolerance)
            taught += 1
    assert taught == 30


def test_a_hosts_sums_merge_with_a_boards():
    parts = [calib.load(FOLDER + "format1/ellipsoid_%d.cal" % bits) for bits in (64, 32)]
    joined = parts[0] + parts[1]
    assert joined.count == 400
    near(answer(joined)[:6], answer(parts[0])[:6], 1e-3)
