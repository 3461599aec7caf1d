"""Bias, error and coverage of circle fits against the arc's length. Writes
docs/appendix/arc_study.png.

A radius of 20, 300 points, and noise of 1 on each axis. Every fit answers here, with no
quality gate; the table also says how often the default would. About three minutes.
"""

from pathlib import Path

import circle_fit
import numpy as np
from matplotlib.figure import Figure
from skimage.measure import CircleModel

from calib import reference
from calib.host.simulate import arc, cap
from studies.trials import attempt, fitted

RADIUS, POINTS, TRIALS = 20, 300, 400
ARCS = (30, 45, 60, 90, 120, 180, 360)


def with_bars(result):
    """The center, and whether the 95% interval along the arc's axis holds the truth."""
    return result.center, abs(result.center[1]) < 1.96 * result.center_error[1]


def believed(fit):
    center = fit.posterior((2, 30)).center
    return [part.quantile(0.5) for part in center], center[1].quantile(0.025) < 0 < center[
        1
    ].quantile(0.975)


METHODS = {
    "regression": lambda fit, points: with_bars(fit.solve("ols", check=False)),
    "default": lambda fit, points: with_bars(fit.solve(check=False)),
    "geometric": lambda fit, points: with_bars(reference.circle(points, "geometric")),
    "known radius": lambda fit, points: with_bars(fit.solve(check=False, radius=RADIUS)),
    "posterior, 2 to 30": lambda fit, points: believed(fit),
    "circle-fit": lambda fit, points: (circle_fit.hyperLSQ(points)[:2], np.nan),
    "scikit-image": lambda fit, points: (CircleModel.from_estimate(points).center, np.nan),
}


def bound(degrees):
    """The median center error of an unbiased fit at the Cramér-Rao bound."""
    angles = np.radians(np.linspace(-degrees / 2, degrees / 2, 1000))
    slopes = np.array([np.sin(angles), np.cos(angles), np.ones(1000)])
    covariance = np.linalg.inv(slopes @ slopes.T * POINTS / 1000)[:2, :2]
    return np.median(
        np.linalg.norm(
            np.random.default_rng(0).multivariate_normal([0, 0], covariance, 100_000), axis=1
        )
    )


def study(degrees):
    """Each method's median bias, median error and coverage; and the share accepted."""
    rng, outcomes, accepted = np.random.default_rng(degrees), {name: [] for name in METHODS}, 0
    for _ in range(TRIALS):
        points = RADIUS * arc(rng, POINTS, degrees, 1 / RADIUS)
        fit = fitted("circle", points)
        accepted += not isinstance(attempt(fit), str)
        for name, method in METHODS.items():
            center, held = method(fit, points)
            outcomes[name].append((center[1], np.hypot(*center), held))
    return {
        name: (*np.median(rows, axis=0)[:2], np.mean(rows, axis=0)[2])
        for name, rows in outcomes.items()
    }, accepted / TRIALS


def least_movement(model, noise, **options):
    """The smallest arc, or cap from edge to edge, at which 95 fits of 100 are accepted."""
    rng = np.random.default_rng(0)
    for degrees in range(10, 361, 10):
        flat = model in ("circle", "ellipse")
        runs = (
            arc(rng, POINTS, degrees, noise) if flat else cap(rng, POINTS, degrees / 2, noise)
            for _ in range(100)
        )
        if sum(not isinstance(attempt(fitted(model, run), **options), str) for run in runs) >= 95:
            return f"{degrees}°"
    return "never"


def draw(results):
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    panels = figure.subplots(1, 3)
    titles = (
        "Median bias of the center, towards the arc",
        "Median error of the center",
        "95% intervals that hold",
    )
    for index, (axes, title) in enumerate(zip(panels, titles)):
        for name in METHODS:
            style = (
                {"linestyle": "", "marker": "x"}
                if name in ("circle-fit", "scikit-image")
                else {"marker": "."}
            )
            axes.plot(
                ARCS,
                [found[name][index] for found, _ in results],
                label=None if index else name,
                **style,
            )
        axes.set(title=title, xlabel="arc (degrees)", xscale="log")
        axes.set_xticks(ARCS, map(str, ARCS))
        axes.minorticks_off()
    panels[1].plot(ARCS, list(map(bound, ARCS)), "k:", label="Cramér-Rao bound, radius unknown")
    panels[1].set_yscale("log")
    panels[2].axhline(0.95, color="black", linewidth=0.5)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/appendix/arc_study.png", dpi=100)


def main():
    results = [study(degrees) for degrees in ARCS]
    print(
        "| Arc | "
        + " | ".join(f"{degrees}°" for degrees in ARCS)
        + " |\n"
        + "|---" * (len(ARCS) + 1)
        + "|"
    )
    for name in METHODS:
        cells = [
            f"{found[name][1]:.2f}" + f" ({found[name][2]:.0%})".replace(" (nan%)", "")
            for found, _ in results
        ]
        print(f"| {name} | " + " | ".join(cells) + " |")
    print("| Cramér-Rao bound | " + " | ".join(f"{bound(degrees):.2f}" for degrees in ARCS) + " |")
    print(
        "| `solve()` accepts | " + " | ".join(f"{accepted:.0%}" for _, accepted in results) + " |"
    )
    draw(results)
    print("\n| Fit | 0.5% noise | 2% | 5% |\n|---|---|---|---|")
    known = {"radius": 1.0}
    for model, options in (
        ("circle", known),
        ("circle", {}),
        ("ellipse", {}),
        ("sphere", known),
        ("sphere", {}),
        ("ellipsoid", {}),
    ):
        cells = [least_movement(model, noise, **options) for noise in (0.005, 0.02, 0.05)]
        print(f"| {model}{', radius known' * bool(options)} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
