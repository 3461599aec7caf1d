"""Saving and loading on a host. `core/test_state.py` has the format's own tests."""

import contextlib
import copy
import io
import json
import math
import os
import pickle
import runpy
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from imu_device import BIAS, OFFSET, RATE, Device, swinging
from kit import Random, every_fit, fed, near
from lessons import teach
from test_fixtures import TOLERANCES, check

import calib
from calib import state as storage
from calib.host.simulate.board import on_board
from calib.state import reading, to_bytes, writing
from calib.state.calibration import from_json, to_json

FIXTURES = sorted((ROOT / "tests/fixtures").glob("format?/*"))
STATES = [path.read_bytes() for path in FIXTURES if path.suffix == ".cal"]


def decode(data):
    return reading.decode(io.BytesIO(data).read)


def encode(version, values):
    return bytearray(b"".join(writing.encoded(version, values)))


class PowerCutError(Exception):
    pass


def cut_save(monkeypatch, path, thing, steps):
    """Save with the power lost after `steps` bytes or file operations. True if it finished."""
    left, remove = [steps], storage.os.remove

    def spend(cost):
        left[0] -= cost
        if left[0] < 0:
            raise PowerCutError

    def write(name, pieces):
        spend(1)
        data = b"".join(pieces)
        with open(name, "wb") as file:
            file.write(data[: left[0]])
        spend(len(data) + 1)

    with monkeypatch.context() as patch, contextlib.suppress(PowerCutError):
        patch.setattr(storage, "ON_HOST", False)
        patch.setattr(storage, "_put_away", lambda name: None)
        patch.setattr(storage, "_write", write)
        patch.setattr(storage.gc, "collect", lambda: None)  # It takes long in a process this size.
        patch.setattr(storage.os, "remove", lambda name: (spend(1), remove(name)))
        calib.save(path, thing)
    return left[0] >= 0


def test_a_boards_save_cut_at_any_byte_keeps_the_old_state_or_the_new(tmp_path, monkeypatch):
    old, new, newer = (fed(calib.LineFit(), Random().shell(count, 2)) for count in (5, 6, 7))
    path, steps, done, seen = tmp_path / "state", 0, False, []
    while not done:
        calib.save(path, old)
        done = cut_save(monkeypatch, path, new, steps)
        seen.append(calib.load(path).count)
        cut_save(monkeypatch, path, newer, 40)
        assert calib.load(path).count == seen[-1]
        steps += 1
    assert seen == sorted(seen)
    assert set(seen) == {5, 6}
    assert steps > 2 * len(new.to_bytes())


def test_missing_empty_and_foreign_files_raise_state_error(tmp_path):
    with pytest.raises(calib.StateError, match="Nothing is saved"):
        calib.load(tmp_path / "state")
    for content in (b"", b"x,y\n1,2\n", b'{"format": 1}', b"{" * 5000, bytes(300_000)):
        (tmp_path / "state").write_bytes(content)
        with pytest.raises(calib.StateError):
            calib.load(tmp_path / "state")


def test_everything_pickles_and_copies():
    things = [fed(fit, rows) for fit, rows in every_fit()] + [
        calib.from_bytes(data) for data in STATES
    ]
    for thing in things:
        for twin in (pickle.loads(pickle.dumps(thing)), copy.deepcopy(thing)):
            assert (
                twin.to_bytes() == thing.to_bytes()
                if hasattr(thing, "solve")
                else vars(twin) == vars(thing)
            )


@pytest.mark.parametrize("path", [path for path in FIXTURES if path.suffix == ".cal"], ids=str)
def test_a_saved_state_is_written_back_unchanged(path):
    """A fit's is, byte for byte. A calibrator's keeps its options and its result."""
    data = path.read_bytes()
    (version, values), thing = decode(data), calib.from_bytes(data)
    if "_64" in path.name:  # A host writes a board's lone floats wider.
        assert encode(version, values) == data
    if hasattr(thing, "status"):
        again = calib.from_bytes(thing.to_bytes())
        assert (repr(again.options), repr(again.result)) == (
            repr(thing.options),
            repr(thing.result),
        )
    else:
        rewritten = to_bytes(thing)
        assert version == 1 or "_64" not in path.name or rewritten == data
        assert version == 1 or decode(rewritten) == (version, values)
        assert to_bytes(calib.from_bytes(rewritten)) == rewritten


@pytest.mark.parametrize("version", [2, 3, 4])
def test_a_saved_state_gives_what_its_release_read_from_it(version):
    """The JSON has what that release itself made of each file, and of more readings after it."""
    expectations = json.loads((ROOT / f"tests/fixtures/format{version}.json").read_text())
    folder = ROOT / f"tests/fixtures/format{version}"
    assert sorted(expectations) == sorted(path.name for path in folder.glob("*.cal"))
    for name, expected in expectations.items():
        thing = calib.load(folder / name)
        check(thing, expected["fields"], 1e-15, name)
        if "solved" in expected:
            check(thing.solve(), expected["solved"], 1e-9, name)
        elif "taught" in expected:
            result = teach(name, thing).solve()
            for field, values in expected["taught"].items():
                near(getattr(result, field), values, TOLERANCES[name.rsplit("_", 1)[0]])


@pytest.mark.parametrize("name", ["imu_64.cal", "imu_32.cal", "imu.json"])
def test_a_saved_imu_holds_its_devices_truth(name):
    saved = calib.load(ROOT / "tests/fixtures/format2" / name)
    imu = saved if name.endswith(".cal") else calib.ImuCalibrator(RATE, "deg/s", start=saved)
    for result in (imu.result, fed(imu, Device(3).readings(swinging, 15)).result):
        near(result.mag.center, OFFSET, 3 * max(result.mag.center_error))
        near(result.gyro.bias, BIAS, 0.3)


@pytest.mark.parametrize(
    ("model", "reading", "value"), [("thermistor", 1e4, 25), ("power", 1, 2.5)]
)
def test_a_model_that_older_releases_lack_is_saved_in_format_3(model, reading, value):
    """So that they say to upgrade, and not that the file is damaged."""
    folder = ROOT / "tests/fixtures/format3"
    fit, result = calib.load(folder / f"{model}_64.cal"), calib.load(folder / f"{model}.json")
    near([fit.solve().correct(reading), result.correct(reading)], [value, value], 0.005)
    assert decode(to_bytes(fit))[0] == decode(to_bytes(result))[0] == 3
    assert json.loads(to_json(result))["version"] == 3


class Counting(calib.CircleFit):
    def __init__(self, name):
        super().__init__()
        self.name, self.seen = name, 0

    def add(self, x, y, weight=1):
        self.seen += 1
        return super().add(x, y, weight)


class Named(calib.GyroCalibrator):
    name = "left wrist"


def test_a_subclass_keeps_its_class_when_pickled_or_copied():
    fit = fed(Counting("ring"), np.array(Random().shell(200, 2)))
    for clone in (lambda thing: pickle.loads(pickle.dumps(thing)), copy.copy, copy.deepcopy):
        twin = clone(fit)
        twin.add(1, 2)
        assert (type(twin), twin.name, twin.seen, twin.count) == (Counting, "ring", 201, 201)
        assert type(clone(Named(50))) is Named
    assert fit.count == 200


@settings(max_examples=1500)
@given(
    st.sampled_from(STATES),
    st.lists(st.tuples(st.integers(5, 3000), st.integers(0, 2), st.binary(max_size=2)), max_size=3),
)
def test_fuzzed_state_is_refused_or_loads(data, edits):
    """The checksum is mended, so that the edits reach the decoder."""
    body = bytearray(data[:-4])
    for at, length, new in edits:
        body[at % len(body) : at % len(body) + length] = new
    with contextlib.suppress(calib.StateError):
        thing = calib.from_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
        assert hasattr(thing, "solve") or math.isfinite(thing.radius)
        assert calib.from_bytes(to_bytes(thing)).__class__ is thing.__class__


@settings(max_examples=300)
@given(
    st.sampled_from([path for path in FIXTURES if path.suffix == ".json"]),
    st.integers(0, 30),
    st.recursive(
        st.none() | st.floats() | st.integers() | st.text(max_size=3),
        lambda inner: st.lists(inner, max_size=4),
    ),
)
def test_an_edited_calibration_is_refused_or_loads(path, place, value):
    fields = json.loads(path.read_text())
    fields[list(fields)[place % len(fields)]] = value
    with contextlib.suppress(calib.StateError):
        assert from_json(json.dumps(fields).encode()).model == fields["model"]


def test_numpy_readings_do_not_leak_into_a_calibrators_state():
    rows = np.array(Random().shell(200))
    for narrow, options in (
        (rows.astype(np.float32), {}),
        ((rows * 100).astype(np.int16), {"counts": True}),
    ):
        direct, plain = calib.MagCalibrator(**options), calib.MagCalibrator(**options)
        for row in narrow:
            direct.update(*row)
        plain.extend(narrow)
        assert direct.to_bytes() == plain.to_bytes()


def test_a_board_without_binascii_gets_the_same_checksum(monkeypatch):
    monkeypatch.setitem(sys.modules, "binascii", None)
    crc32 = runpy.run_path(str(ROOT / "calib/state/__init__.py"))["crc32"]
    assert crc32(b"123456789") == crc32(b"6789", crc32(b"12345")) == 0xCBF43926


@pytest.mark.parametrize("bits", [32, 30])
@pytest.mark.parametrize("make", [calib.LineFit, lambda: calib.PolynomialFit(2)])
def test_a_hosts_fit_against_unix_time_holds_on_a_board(tmp_path, bits, make):
    seconds = np.arange(100) * 0.97
    fit = fed(make(), np.column_stack([1_790_000_077.25 + seconds, 3 + seconds / 10]).tolist())
    for name, thing in (("state", fit), ("result", fit.solve()), ("result.json", fit.solve())):
        calib.save(tmp_path / name, thing)
        loaded = on_board(bits).load(tmp_path / name)
        result = loaded.solve() if name == "state" else loaded
        assert result.predict(1_790_000_097) == pytest.approx(4.975, abs=1e-3)
    assert json.loads((tmp_path / "result.json").read_text())["count"] == 100


def test_two_writers_leave_one_whole_state_or_the_other(tmp_path):
    def keep_saving(kind):
        for _ in range(100):
            calib.save(tmp_path / "state", kind())
            assert type(calib.load(tmp_path / "state")) in (calib.LineFit, calib.EllipsoidFit)

    with ThreadPoolExecutor() as pool:
        list(pool.map(keep_saving, (calib.LineFit, calib.EllipsoidFit)))
    assert os.listdir(tmp_path) == ["state"]
