"""`DriftCorrector` on real sensors beside a reference, beside what a firmware author would write;
and on simulations with known truth. It takes about three minutes.
"""

from functools import cache, partial

import numpy as np

import calib
from studies.trials import LOGS

# Each series, and the rows from one reference to the next.
SERIES = {
    "heart_rate": 15, "footpod": 30, "ozone_1": 5,
    "dust_1": 5, "humidity_1": 5, "carbon_monoxide": 25,
}  # fmt: skip
PHASES = 15  # Of the references. With three, the sparse figures scatter by several per cent.
NOISE = 0.05


class ExponentialMean:
    """With a gain of one, it is the last reference's offset."""

    def __init__(self, gain=1.0):
        self.gain, self.offset = gain, None

    def learn(self, x, measured, reference):
        error = measured - reference
        old = error if self.offset is None else self.offset
        self.offset = old + self.gain * (error - old)

    def correct(self, x, measured):
        return measured - (self.offset or 0)


class RecursiveLeastSquares:
    def __init__(self, kept):
        self.kept, self.origin = kept, None
        self.line, self.covariance = np.zeros(2), np.diag([1e6, 1.0])

    def learn(self, x, measured, reference):
        self.origin = x if self.origin is None else self.origin
        terms = np.array([1, x - self.origin])
        spread = self.covariance @ terms
        gain = spread / (self.kept + terms @ spread)
        self.line += gain * (measured - reference - terms @ self.line)
        self.covariance = (self.covariance - np.outer(gain, spread)) / self.kept

    def correct(self, x, measured):
        return measured - self.line[0] - self.line[1] * (x - (self.origin or 0))


class River:
    def __init__(self, rate):
        from river import linear_model, preprocessing

        self.model = preprocessing.StandardScaler() | linear_model.LinearRegression(
            intercept_lr=rate
        )

    def learn(self, x, measured, reference):
        self.model.learn_one({"x": x}, measured - reference)

    def correct(self, x, measured):
        return measured - self.model.predict_one({"x": x})


# Each peer is shown with the best of its settings, chosen on these very series.
PEERS = {
    "exponential mean": [partial(ExponentialMean, gain) for gain in (0.1, 0.2, 0.3, 0.5, 0.7)],
    "recursive least squares": [
        partial(RecursiveLeastSquares, kept) for kept in (0.5, 0.7, 0.8, 0.9, 0.98)
    ],
    "river's linear model": [partial(River, rate) for rate in (0.01, 0.1, 0.2, 0.3, 0.4)],
}


@cache
def rows_of(name):
    return np.loadtxt(LOGS / "drift" / f"{name}.csv", delimiter=",", skiprows=1)[:, 1:].tolist()


def later_rows(make, name, sparseness, phases=PHASES):
    """Each row after the first reference, with the corrector as it then was."""
    every = SERIES[name] * sparseness
    for first in sorted({phase * every // phases for phase in range(phases)}):
        corrector = make()
        for at, row in enumerate(rows_of(name)):
            if at > first:
                yield corrector, row
            if at % every == first:
                corrector.learn(*row)


@cache
def rms(make, name, sparseness=1):
    rows = later_rows(make, name, sparseness)
    return np.sqrt(np.mean([(one.correct(x, value) - true) ** 2 for one, (x, value, true) in rows]))


def ratios(make, sparseness=1):
    """Each series' RMS error, over that of the last reference's offset."""
    return np.array(
        [rms(make, name, sparseness) / rms(ExponentialMean, name, sparseness) for name in SERIES]
    )


def geometric_mean(values):
    return np.exp(np.mean(np.log(values)))


def coverage(name, sparseness=1, phases=PHASES):
    """The share of later rows within the 95% band, once there is one."""
    inside = []
    rows = later_rows(calib.DriftCorrector, name, sparseness, phases)
    for corrector, (x, measured, reference) in rows:
        result = corrector.result
        band = 1.96 * np.hypot(result.predict_error(x), result.residual_sd)
        if np.isfinite(band):
            inside.append(abs(result.correct(x, measured) - reference) <= band)
    return np.mean(inside)


def simulated(scene, seed, count=400):
    """The RMS error that is left, in noises, once the scene's time to settle is over."""
    rng, at, change = np.random.default_rng(seed), np.arange(count), 200 + seed % 11
    x, probes = rng.uniform(0.5, 2.5, (2, count))
    level, slope, judged = np.full(count, 0.3), np.full(count, 0.8), slice(100, None)
    if scene == "a level that walks":
        level += np.cumsum(rng.normal(0, 0.3 * NOISE, count))
    elif scene == "ageing":
        level += 0.05 * NOISE * at
    elif scene == "three references after a step":
        level[change:] += 20 * NOISE
        judged = slice(change + 2, change + 6)
    elif scene == "twenty after a new slope":
        slope[change:] = -0.5
        judged = slice(change + 19, change + 25)
    references = 70 + 5 * np.sin(at / 9) + rng.normal(0, 1, count)
    readings = references + level + slope * x + rng.normal(0, NOISE, count)
    if scene == "5% of wild references":
        references += (rng.random(count) < 0.05) * rng.normal(0, 20, count)
    elif scene == "wild first references":
        references[: 1 + seed % 3] += rng.normal(0, 30)
    elif scene == "10% of sentinels in x":
        x[rng.random(count) < 0.1] = 255
    drift, expected = calib.DriftCorrector(), []
    for row, probe in zip(np.column_stack([x, readings, references]).tolist(), probes.tolist()):
        drift.learn(*row)
        expected.append(-drift.correct(probe, 0.0))
    return np.sqrt(np.mean((expected - level - slope * probes)[judged] ** 2)) / NOISE


SCENES = (
    "steady", "5% of wild references", "wild first references", "10% of sentinels in x",
    "a level that walks", "ageing", "three references after a step", "twenty after a new slope",
)  # fmt: skip


def main():
    print("| RMS over the last offset's |", " | ".join(SERIES), "| Geometric mean | A fifth |")
    for name, makers in {"DriftCorrector": [calib.DriftCorrector], **PEERS}.items():
        usual, sparse = (
            min((ratios(make, sparseness) for make in makers), key=geometric_mean)
            for sparseness in (1, 5)
        )
        figures = [*usual, geometric_mean(usual), geometric_mean(sparse)]
        print(f"| {name} |", " | ".join(f"{figure:.2f}" for figure in figures), "|")
    for sparseness in (1, 5):
        shares = ", ".join(f"{coverage(name, sparseness):.1%}" for name in SERIES)
        print(f"95% bands, with 1/{sparseness} of the references, hold {shares}")
    print("\n| Simulated, in noises, on 100 untuned seeds | Median | 95th percentile | Worst |")
    for scene in SCENES:
        left = np.quantile([simulated(scene, seed) for seed in range(1000, 1100)], (0.5, 0.95, 1))
        print(f"| {scene} |", " | ".join(f"{figure:.2f}" for figure in left), "|")


if __name__ == "__main__":
    main()
