"""Results and calibrators on whole columns and frames, against one reading at a time."""

import io
from array import array

import numpy as np
import pandas
import polars
import pytest
from kit import fed
from numpy.testing import assert_allclose

import calib
from calib.host import simulate
from calib.host.calibrate import calibrate
from calib.state.reading import decode

KINDS = [np.asarray, pandas.Series, polars.Series, lambda column: column.astype(np.float32)]


def solved(learner, rows):
    learner.extend(rows)
    return learner.solve()


@pytest.fixture(scope="module")
def sensors():
    wear, warm_up = simulate.wear(minutes=200), simulate.warm_up(minutes=10)
    tumble = simulate.tumble().rows
    return [
        (solved(calib.EllipsoidFit(), tumble), tumble),
        (
            solved(calib.EllipseFit(), simulate.arc(np.random.default_rng(0), 99, 360, 0.01)),
            tumble[:, :2],
        ),
        (solved(calib.AccelCalibrator(10), wear.rows[:, 1:]), wear.rows[::6, 1:]),
        (solved(calib.GyroCalibrator(50), warm_up.rows[:, 1:]), warm_up.rows[::3, 1:]),
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_columns_are_corrected_as_readings_are(sensors, kind):
    for result, rows in sensors:
        rows = rows.astype(np.float32).astype(float)
        rows[5::7, 3:] = np.nan
        columns = [kind(column.copy()) for column in rows.T]
        expected = [result.correct(*row) for row in rows.tolist()]
        assert_allclose(np.transpose(result.correct(*columns)), expected, rtol=1e-12, atol=1e-12)
        assert_allclose(np.transpose(columns), rows)


def test_a_table_gives_a_table_and_a_frame_is_read_by_name(sensors):
    for result, rows in sensors:
        expected = [result.correct(*row) for row in rows.tolist()]
        assert_allclose(result.correct(rows), expected, atol=1e-12)
        names = ["x", "y", "z", "temperature"][: rows.shape[1]]
        columns = {"time": np.arange(len(rows)), **dict(zip(names[::-1], rows.T[::-1]))}
        for frame in (pandas.DataFrame(columns), polars.DataFrame(columns)):
            assert_allclose(result.correct(frame), expected, atol=1e-12)
        assert result.correct(rows[:0]).shape == (0, min(rows.shape[1], 3))
        with pytest.raises(ValueError, match="columns"):
            result.correct(np.ones((9, 5)))


def test_unsigned_counts_do_not_wrap():
    rows = np.round(simulate.tumble().rows * 100 + 30000).astype(np.uint16)
    result = solved(calib.EllipsoidFit(counts=True, unsigned=True), rows)
    assert_allclose(result.correct(rows), [result.correct(*row) for row in rows.tolist()])


@pytest.mark.parametrize("kind", KINDS[:3])
def test_curves_predict_and_invert_columns(kind):
    rng = np.random.default_rng(1)
    x = 1_700_000_000_000 + np.arange(20000)
    y = np.log1p(np.arange(20000) / 9000) + rng.normal(0, 0.01, 20000)
    for fit in (calib.LineFit(), calib.PolynomialFit(3)):
        result = solved(fit, np.column_stack([x, y]))
        for name, values in (
            ("predict", x),
            ("predict_error", x),
            ("invert", y),
            ("invert_error", y),
        ):
            method = getattr(result, name)
            expected = [method(value) for value in values[::997].tolist()]
            assert_allclose(method(kind(values))[::997], expected, rtol=1e-12)


def test_several_inputs_are_a_table_or_a_list_of_columns():
    inputs = np.random.default_rng(2).uniform(0, 9, (50, 2))
    measured = 70 + inputs @ [0.5, -0.2] + np.sin(np.arange(50)) / 100
    plane = solved(calib.RegressionFit(2), np.column_stack([inputs, measured]))
    drift = solved(calib.DriftCorrector(), np.column_stack([inputs, measured, np.full(50, 70)]))
    for given in (inputs, list(inputs.T), polars.DataFrame(inputs, ["x1", "x2"])):
        assert_allclose(plane.predict(given), measured, atol=0.03)
        assert_allclose(drift.correct(given, measured), 70, atol=0.03)
    assert plane.predict(inputs[0]) == plane.predict(inputs[0].tolist())


def test_an_imu_corrects_tables():
    run = simulate.imu(minutes=1)
    frame, rows = pandas.DataFrame(run.rows, columns=run.names), run.rows[:, 1:]
    result = calibrate("imu", frame).result
    expected = [result.correct(row[:3], row[3:6], row[6:9], row[9]) for row in rows.tolist()]
    for found in (result.correct(frame), result.correct(*np.split(rows[:, :9], 3, 1), rows[:, 9])):
        assert_allclose(np.stack(found, axis=1), expected, atol=1e-9)
    assert result.correct(rows[:, :6])[2] is None


def leaves(value):
    if isinstance(value, (list, dict, array)):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves(item)]
    return [] if isinstance(value, str) else [np.nan if value is None else value]


@pytest.mark.parametrize("auto_solve", [True, False])
@pytest.mark.parametrize("sensor", ["accel", "gyro", "coarse gyro"])
def test_extend_leaves_a_calibrator_as_update_does(sensor, auto_solve):
    rng = np.random.default_rng(3)
    run = simulate.wear(5, 150, 20) if sensor == "accel" else simulate.warm_up(5, 25, 50)
    rows = run.rows[:, 1:].copy()
    rows[rng.integers(len(rows), size=300), 0] += 0.6
    rows[rng.integers(len(rows), size=30), :3] = 0
    rows[rng.integers(len(rows), size=30), 1] = np.nan
    rows[rng.integers(len(rows), size=3000), 3] = np.nan
    if sensor == "coarse gyro":
        rows[:, :3] = np.round(3 * (rows[:, :3] - np.nanmedian(rows[:999, :3], axis=0)))
    kind, rate = (calib.AccelCalibrator, 20) if sensor == "accel" else (calib.GyroCalibrator, 50)
    whole, one_by_one = kind(rate, auto_solve=auto_solve), kind(rate, auto_solve=auto_solve)
    for part in np.split(rows, [7, 70_001]):
        whole.extend(part)
    for row in rows.tolist():
        one_by_one.update(*row)
    assert whole.skipped == one_by_one.skipped >= 30
    states = (leaves(decode(io.BytesIO(one.to_bytes()).read)[1]) for one in (whole, one_by_one))
    assert_allclose(*states, rtol=1e-5, atol=1e-7)
    assert whole.solve().count == one_by_one.solve().count > 20


def test_extend_reads_a_frame_by_name():
    rows = simulate.tumble().rows
    columns = {"note": ["a"] * len(rows), "mz": rows[:, 2], "my": rows[:, 1], "mx": rows[:, 0]}
    for kind in (calib.EllipsoidFit, calib.MagCalibrator):
        expected = solved(kind(), rows).center
        for frame in (pandas.DataFrame(columns), polars.DataFrame(columns)):
            assert_allclose(solved(kind(), frame).center, expected)
    unhelpful = pandas.DataFrame({"time": rows[:, 0], "b": rows[:, 1], "c": rows[:, 2]})
    assert_allclose(
        solved(calib.EllipsoidFit(), unhelpful).center, solved(calib.EllipsoidFit(), rows).center
    )
    with pytest.raises(ValueError, match="which columns"):
        calib.GyroCalibrator(50).extend(pandas.DataFrame(columns))


def test_numpy_integers_do_not_overflow_and_microseconds_are_learnt():
    line = fed(calib.LineFit(counts=True), [(x, 2 * x) for x in range(1000, 4000, 10)]).solve()
    assert line.predict(np.uint16(1000)) == pytest.approx(2000)
    drift, start = calib.DriftCorrector(), 1_700_000_000 * 10**6
    for seconds in range(0, 1000, 10):
        clock = np.int64(start + seconds * 1_000_040)
        drift.learn(clock, clock, start + seconds * 10**6)
    assert drift.correct(clock, clock) == start + 990 * 10**6
