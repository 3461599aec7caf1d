"""The mean and scatter of three axes over a short run of readings."""


def is_reading(x: float, y: float, z: float, temperature: "float | None") -> bool:
    """Finite, and not the zeros of a sleeping logger."""
    return (
        abs(x) < 1e15
        and abs(y) < 1e15
        and abs(z) < 1e15
        and (temperature is None or abs(temperature) < 1e9)
        and bool(x or y or z)
    )


def new_window() -> "list[float]":
    """Plain numbers, so that a calibrator saves it as it is.

    0 readings, 1 temperatures and 2 their sum; then for each axis, from 3, 8 and 13: the
    first reading, the last, and sums of offsets from the first, of their squares, and of steps².
    """
    return [0.0] * 18


def add(window: "list[float]", reading: "tuple[float, ...]", temperature: "float | None") -> None:
    for axis in range(3):
        at, value = 3 + 5 * axis, float(reading[axis])
        if not window[0]:
            window[at] = window[at + 1] = value
        offset, step = value - window[at], value - window[at + 1]
        window[at + 1] = value
        window[at + 2] += offset
        window[at + 3] += offset * offset
        window[at + 4] += step * step
    window[0] += 1
    if temperature is not None:
        window[1] += 1
        window[2] += float(temperature)


def summary(window: "list[float]") -> "tuple[list[float], list[float], float, float | None]":
    """Each axis's mean and variance, the variance that the steps imply, and the temperature."""
    count, means, variances = window[0], [], []
    for at in (3, 8, 13):
        mean = window[at + 2] / count
        means.append(window[at] + mean)
        variances.append(max(window[at + 3] - count * mean * mean, 0.0) / (count - 1))
    steps = (window[7] + window[12] + window[17]) / (2 * (count - 1))
    return means, variances, steps, window[2] / window[1] if window[1] else None
