"""Laws that hold for any data, and agreement with the NumPy reference."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import answer, fed
from numpy.testing import assert_allclose

import calib
from calib import reference
from calib.host.simulate import arc, cap, distortion

SEEDS = st.integers(0, 2**32)
MODELS = [
    ("line", {}),
    ("line", {"through_origin": True}),
    ("polynomial", {"degree": 4}),
    ("regression", {}),
    ("circle", {}),
    ("ellipse", {}),
    ("ellipse", {"axis_aligned": True}),
    ("sphere", {}),
    ("ellipsoid", {}),
    ("ellipsoid", {"axis_aligned": True}),
]
every_model = pytest.mark.parametrize(("model", "options"), MODELS)


def make(model, options, **more):
    inputs = {"inputs": 2} if model == "regression" else {}
    return getattr(calib, model.title() + "Fit")(**options, **inputs, **more)


def points(seed, model, options, count=150):
    rng = np.random.default_rng(seed)
    size = make(model, options).width
    rows = (arc(rng, count, 300, 0.01) if size == 2 else cap(rng, count, 150, 0.01)) * rng.uniform(
        1, 50
    )
    if model.startswith("ellips") and not options:
        rows = rows @ distortion(rng, 0.2, size)
    return rows + rng.uniform(-100, 100, size)


def streamed(model, options, rows):
    return fed(make(model, options), rows.tolist())


@every_model
@given(
    seed=SEEDS,
    cuts=st.lists(st.integers(0, 150), max_size=4),
    half_life=st.none() | st.floats(40, 1e6),
)
def test_a_split_and_merge_equals_one_pass(model, options, seed, cuts, half_life):
    rows, joined = points(seed, model, options), make(model, options, half_life=half_life)
    for part in np.split(rows, sorted(cuts)):
        joined.merge(fed(make(model, options, half_life=half_life), part.tolist()))
    whole = fed(make(model, options, half_life=half_life), rows.tolist())
    assert_allclose(answer(joined), answer(whole), rtol=1e-6)


@every_model
@given(seed=SEEDS)
def test_order_does_not_matter(model, options, seed):
    rows = points(seed, model, options)
    shuffled = np.random.default_rng(seed).permutation(rows)
    assert_allclose(
        answer(streamed(model, options, shuffled))[:4],
        answer(streamed(model, options, rows))[:4],
        rtol=1e-6,
    )


@pytest.mark.parametrize("model", ["circle", "ellipse", "sphere", "ellipsoid"])
@given(seed=SEEDS, power=st.floats(-9, 9), shift=st.floats(-1e4, 1e4))
def test_shapes_follow_translation_rotation_and_scale(model, seed, power, shift):
    rows = points(seed, model, {})
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(rows.shape[1],) * 2))[0]
    before = streamed(model, {}, rows).solve()
    after = streamed(model, {}, (rows @ turn + shift) * 10**power).solve()
    assert_allclose(np.array(after.center) / 10**power - shift, before.center @ turn, atol=1e-7)
    assert_allclose(np.array(after.axes) / 10**power, before.axes, rtol=1e-8)
    assert_allclose(after.matrix, turn.T @ before.matrix @ turn, atol=1e-8)


@pytest.mark.parametrize(("model", "options"), [MODELS[0], MODELS[2]])
@given(seed=SEEDS, power=st.floats(-9, 9), shift=st.floats(-1e4, 1e4))
def test_curves_follow_translation_and_scale(model, options, seed, power, shift):
    rows = points(seed, model, options)
    x, moved = rows[0, 0], streamed(model, options, (rows + shift) * 10**power).solve()
    expected = streamed(model, options, rows).solve().predict(x)
    assert moved.predict((x + shift) * 10**power) / 10**power - shift == pytest.approx(
        expected, abs=1e-7
    )


@every_model
@given(seed=SEEDS, method=st.integers(0, 3))
def test_streaming_equals_the_reference(model, options, seed, method):
    rows, fit = points(seed, model, options), make(model, options)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(rows))
    fit.extend(rows.tolist(), weights.tolist())
    methods = {"ci": 4, "sp": 4, "el": 2}.get(model[:2])
    how = {"method": ("adjusted", "ols", "pratt", "taubin")[method % methods]} if methods else {}
    ours, theirs = (
        fit.solve(**how),
        getattr(reference, model)(rows, weights=weights, **options, **how),
    )
    assert type(ours) is type(theirs)
    assert vars(ours).keys() == vars(theirs).keys()
    if methods:
        for name in ("center", "axes", "matrix"):
            assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-7, atol=1e-8)
        assert_allclose(
            (ours.radius_error, ours.residual_sd),
            (theirs.radius_error, theirs.residual_sd),
            rtol=0.2,
        )
    else:
        x = rows[0, :-1] if model == "regression" else rows[0, 0]
        for name in vars(ours).keys() - {
            "model",
            "pivot",
            "origin",
            "scales",
            "centered",
            "error_terms",
        }:
            assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-6, err_msg=name)
        assert_allclose(
            (ours.predict(x), ours.predict_error(x)),
            (theirs.predict(x), theirs.predict_error(x)),
            rtol=1e-7,
        )


@every_model
@pytest.mark.parametrize("half_life", [None, 700])
@pytest.mark.parametrize("dirty", [False, True])
def test_an_array_gives_what_its_rows_give(model, options, half_life, dirty):
    rows, weights = points(1, model, options, 9000), None
    if dirty:
        weights = np.random.default_rng(1).uniform(-0.1, 2, len(rows))
        rows[[0, 17, 8500], [0, 1, 1]] = np.nan, np.inf, 1e200
    fast, slow = (make(model, options, half_life=half_life) for _ in range(2))
    fast.extend(rows, weights)
    slow.extend(rows.tolist(), weights)
    assert (fast.count, fast.skipped) == (slow.count, slow.skipped)
    assert_allclose(answer(fast), answer(slow), rtol=1e-6)


@pytest.mark.parametrize("counts", [False, True])
def test_an_array_tallies_as_its_rows_do(counts):
    rows = np.random.default_rng(2).integers(-3, 4, (120_000, 2)).repeat(2, axis=0)[1:]
    fast, slow = calib.CircleFit(counts=counts), calib.CircleFit(counts=counts)
    fast.extend(rows)
    slow.extend(rows.tolist())
    fast, slow = (fit.sums.moments().tally for fit in (fast, slow))
    assert (fast.values, fast.hits, fast.repeats) == (slow.values, slow.hits, slow.repeats)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e61, 1e200])
def test_one_bad_value_in_an_array_is_skipped(value):
    rows = points(1, "circle", {}, 500)
    rows[30, 1] = value
    fit = fed(calib.CircleFit(), rows)
    assert (fit.count, fit.skipped) == (499, 1)
    assert_allclose(fit.solve().center, reference.circle(np.delete(rows, 30, 0)).center)


@pytest.mark.parametrize("kind", [calib.LineFit, calib.EllipseFit, calib.SphereFit])
@pytest.mark.parametrize("unsigned", [False, True])
def test_an_array_of_counts_is_summed_exactly(kind, unsigned):
    rows = np.random.default_rng(1).integers(-33000, 33000, (9000, kind.width)) + 32768 * unsigned
    fast, slow = (kind(counts=True, unsigned=unsigned) for _ in range(2))
    assert fed(fast, rows).to_bytes() == fed(slow, rows.tolist()).to_bytes()
    assert fast.skipped > 0


@pytest.mark.parametrize("narrow", [np.float32, np.int16, np.uint16])
@every_model
def test_narrow_numpy_numbers_lose_nothing(model, options, narrow):
    rows = (points(1, model, options) * 100 + 16000).astype(narrow)
    expected = answer(streamed(model, options, rows))
    assert answer(fed(make(model, options), list(rows))) == expected
    assert_allclose(answer(fed(make(model, options), rows)), expected, rtol=1e-6)


def test_an_array_of_nanosecond_timestamps_keeps_its_slope():
    steps = np.arange(1000)
    rows = np.column_stack([1_700_000_000_000_000_000 + steps, 3 * steps])
    assert fed(calib.LineFit(), rows).solve().slope == pytest.approx(3, rel=1e-12)


@every_model
def test_a_large_array_takes_bounded_memory(model, options):
    rows = np.tile(points(1, model, options), (20_000, 1))
    tracemalloc.start()
    count = fed(make(model, options), rows).count
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3_000_000
    assert peak < 20e6


@pytest.mark.parametrize("model", ["circle", "ellipse", "sphere", "ellipsoid"])
def test_the_geometric_reference_minimises_true_distances(model):
    """Pairs of points pushed in and out along the normal leave the truth as the minimum."""
    rng = np.random.default_rng(2)
    size = make(model, {}).width
    soft = distortion(rng, 0.3 * model.startswith("ellips"), size)
    unit = arc(rng, 60, 200, 0) if size == 2 else cap(rng, 60, 100, 0)
    normals = unit @ np.linalg.inv(soft)
    normals *= 0.05 / np.linalg.norm(normals, axis=1)[:, None]
    result = getattr(reference, model)(
        np.vstack([unit @ soft + normals, unit @ soft - normals]) + 3, "geometric"
    )
    assert_allclose(result.center, 3, atol=1e-7)
    assert_allclose(result.matrix, np.linalg.inv(soft), atol=1e-7)
