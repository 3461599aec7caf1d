"""Seeded trials of the shape fits. `accuracy.py` runs them at length, and the tests in brief."""

import json
from collections import Counter
from pathlib import Path

import numpy as np

import calib
from calib import reference
from calib.host.logs import open_log
from calib.host.simulate import arc, cap, distortion

LOGS = Path(__file__).parents[2] / "shared" / "logs"

# Name: the model, the points on a unit shape, their extent in degrees, noise, and stretch.
CASES = {
    "90° arc, 5% noise": ("circle", arc, 90, 0.05, 0),
    "180° arc, 5% noise": ("circle", arc, 180, 0.05, 0),
    "half ellipse, 2% noise": ("ellipse", arc, 180, 0.02, 0.2),
    "whole 2:1 ellipse, 2% noise": ("ellipse", arc, 360, 0.02, 1 / 3),
    "hemisphere, 2% noise": ("sphere", cap, 90, 0.02, 0),
    "half ellipsoid, 2% noise": ("ellipsoid", cap, 90, 0.02, 0.1),
    "60° cap of an ellipsoid, 2% noise": ("ellipsoid", cap, 60, 0.02, 0.1),
}


def fitted(model, points, package=calib):
    fit = getattr(package, model.title() + "Fit")()
    fit.extend(points if package is calib else points.tolist())
    return fit


def attempt(fit, **options):
    """The result, or the reason for refusing."""
    try:
        return fit.solve(**options)
    except ValueError as problem:
        return problem.reason


def draw(rng, case, count):
    """Noisy points about the origin, and the true values of the shape's parameters."""
    _, points, degrees, noise, stretch = CASES[case]
    clean = points(rng, count, degrees, 0)
    size = clean.shape[1]
    soft = distortion(rng, stretch, size)
    axes, ways = np.linalg.eigh(soft)
    truth = {"center": np.zeros(size), "radius": 1.0}
    if stretch:
        truth |= {"axes": axes[::-1], "matrix": np.linalg.inv(soft)}
    if stretch and size == 2:
        truth |= {"angle": np.arctan(ways[1, 1] / ways[0, 1]), "area": np.pi}
        truth["eccentricity"] = np.sqrt(1 - (axes[0] / axes[1]) ** 2)
    return clean @ soft + rng.normal(0, noise, clean.shape), truth


def median_errors(case, count, trials, **options):
    """Median centre errors of the core and the geometric fit. No surface counts as infinite."""
    rng, model, errors = np.random.default_rng(count), CASES[case][0], []
    for _ in range(trials):
        points, _ = draw(rng, case, count)
        ours = attempt(fitted(model, points), check=False, **options)
        best = getattr(reference, model)(points, "geometric", **options)
        errors.append(
            [np.inf if isinstance(r, str) else np.linalg.norm(r.center) for r in (ours, best)]
        )
    return np.median(errors, axis=0)


def coverage(case, count, trials, ordered=False, **options):
    """The share of fits accepted, and how often each parameter's 95% interval holds in them."""
    rng, covered, accepted = np.random.default_rng(count + 1), {}, 0
    for _ in range(trials):
        points, truth = draw(rng, case, count)
        if ordered:
            points = points[np.argsort(np.arctan2(points[:, 0], points[:, 1]))]
        result = attempt(fitted(CASES[case][0], points), **options)
        if isinstance(result, str):
            continue
        accepted += 1
        for name in set(truth) - set(options):
            miss = np.abs(np.array(getattr(result, name)) - truth[name])
            miss = np.minimum(miss, np.pi - miss) if name == "angle" else miss
            covered.setdefault(name, []).append(
                miss < 1.96 * np.array(getattr(result, name + "_error"))
            )
    return accepted / trials, {name: np.mean(hits) for name, hits in covered.items()}


def poor_data(rng, kind, size):
    """Samples of the unit shape about the origin that may well not determine it."""
    count = int(rng.choice([12, 30, 100, 300, 2000]))
    noise = rng.choice([0.001, 0.006, 0.02, 0.05])
    turn = np.linalg.qr(rng.normal(size=(size, size)))[0]
    spots = turn[:2] if rng.random() < 0.5 else np.array([turn[0], -turn[0]])
    if kind == "still":
        clean = np.tile(turn[0], (count, 1))
    elif kind == "still, in whole counts":
        step = noise / rng.uniform(0.2, 1.5)
        return np.round((turn[0] + rng.normal(0, noise, (count, size))) / step) * step
    elif kind == "still, drifting":
        clean = turn[0] + np.cumsum(rng.normal(0, noise / 3, (count, size)), axis=0)
    elif kind == "two clusters":
        clean = spots[(np.arange(count) > count * rng.uniform(0.2, 0.8)).astype(int)]
    elif kind == "short arc" or size == 2:
        clean = (arc if size == 2 else cap)(rng, count, rng.uniform(5, 45), 0) @ turn
    else:
        level, width = rng.uniform(-0.9, 0.9), 0 if kind == "flat" else rng.uniform(0.01, 0.1)
        z = level + rng.uniform(-width, width, count)
        angles, ring = np.linspace(0, rng.uniform(3, 20), count), np.sqrt(1 - z * z)
        clean = np.column_stack([ring * np.cos(angles), ring * np.sin(angles), z]) @ turn
    return clean + rng.normal(0, noise, (count, size))


POOR = (
    "still",
    "still, in whole counts",
    "still, drifting",
    "flat",
    "banded",
    "short arc",
    "two clusters",
)


def sweep(kind, trials, **options):
    """How each trial of poor data ends: "wrong", "accepted", or a reason."""
    rng, outcomes = np.random.default_rng(POOR.index(kind)), Counter()
    models = ("circle", "sphere") if options else ("circle", "ellipse", "sphere", "ellipsoid")
    for trial in range(trials):
        model = models[trial % len(models)]
        size = 2 if model in ("circle", "ellipse") else 3
        result = attempt(fitted(model, poor_data(rng, kind, size)), **options)
        if not isinstance(result, str):
            miss = np.abs(result.center)
            wrong = np.linalg.norm(miss) > 0.1 and np.any(miss > 4 * np.array(result.center_error))
            result = "wrong" if wrong else "accepted"
        outcomes[result] += 1
    return outcomes


def expected():
    return json.loads((LOGS / "expected.json").read_text(encoding="utf-8"))


def recorded(name):
    with open_log(LOGS / name, [column + 1 for column in expected()[name]["columns"]]) as log:
        return log.read()


def halves(model, cuts):
    """Random hemispheres of each good 3-D log, in recorded order: the share accepted, and that
    of those with the whole log's centre within three errors on every axis."""
    rng, held = np.random.default_rng(0), []
    for name, facts in expected().items():
        if facts.get("calibration") != "good" or len(facts["columns"] or ()) != 3:
            continue
        points = recorded(name)
        whole = np.array(fitted(model, points).solve().center)
        for way in cap(rng, cuts, 180, 0):
            half = attempt(fitted(model, points[(points - whole) @ way > 0]))
            within = (
                None
                if isinstance(half, str)
                else np.abs(half.center - whole) < 3 * np.array(half.center_error)
            )
            held.append(np.nan if within is None else within.all())
    return np.mean(~np.isnan(held)), np.nanmean(held)


def short_arcs(trials, noise):
    """RMS radius error and 90% coverage, each for the core's posterior and the exact one."""
    rng, rows = np.random.default_rng(30), []
    for _ in range(trials):
        points = arc(rng, 50, 30, 0) * rng.normal(20, 1, (50, 1))
        both = (
            fitted("circle", points).posterior((2, 30), noise),
            reference.circle_posterior(points, (2, 30), noise),
        )
        rows.append(
            [
                [(p.radius.mean - 20) ** 2, p.radius.quantile(0.05) < 20 < p.radius.quantile(0.95)]
                for p in both
            ]
        )
    squares, held = np.mean(rows, axis=0).T
    return np.sqrt(squares), held
