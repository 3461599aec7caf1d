"""Simulated days that mislead an IMU calibrator. Run it: python -m studies.scenes

A scene is a list of stretches. At the end of one marked `honest`, the offset and the bias must be
near the truth, or within four stated errors, or `disturbed`. Every scene ends with ordinary
walking, after which they must be near the truth, with no complaint. `size` scales the trouble.
Readings are in m/s², °/s and µT.
"""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

GRAVITY, EARTH = 9.81, np.array([22.0, 0, -42])
NEAR_OFFSET, NEAR_BIAS = 3.5, 0.7


class Scene:
    def __init__(self, seed, rate=25):
        self.rng, self.rate, self.stretches, self.pose = (
            np.random.default_rng(seed),
            rate,
            [],
            np.zeros(3),
        )
        self.offset, self.bias = self.rng.normal(0, 70, 3), self.rng.normal(0, 1.2, 3)
        self.axes, self.start_error = 9, None

    def wander(self, count, seconds):
        """Three smooth random series of variance one."""
        width = seconds * self.rate
        noise = gaussian_filter1d(self.rng.normal(size=(count, 3)), width, axis=0, mode="wrap")
        return noise * np.sqrt(2 * np.sqrt(np.pi) * width)

    def add(
        self, name, seconds, angles, push=None, field=None, shake=0.0, spoil=None, honest=False
    ):
        """`angles` (yaw, pitch, roll), and the `push` and extra `field` in the world, are functions
        of time.
        """
        time = np.arange(int(seconds * self.rate)) / self.rate
        pose = angles(time) + np.zeros((len(time), 3))
        pose[:, 0] += self.pose[0] - pose[0, 0]
        ease = np.clip(time / 1.5, 0, 1)[:, None]
        pose = self.pose + (pose - self.pose) * ease * ease * (3 - 2 * ease)
        self.pose, none = pose[-1], np.zeros_like(pose)
        push, field = (none + (extra(time, pose) if extra else 0) for extra in (push, field))
        self.stretches.append((name, honest, spoil, pose, push, field, none + shake))
        return self

    def rest(self, seconds, **more):
        return self.add("rest", seconds, lambda t: 0.0, **more)

    def turn(self, seconds, degrees_a_second, uneven=0.0, **more):
        def field(t, _):
            return uneven * self.wander(len(t), 1)

        return self.add(
            "steady turn",
            seconds,
            lambda t: np.outer(t, [np.radians(degrees_a_second), 0, 0]),
            None,
            field,
            0.05,
            **more,
        )

    def tumble(self, seconds):
        return self.add("tumble", seconds, lambda t: 2 * self.wander(len(t), 1.3))

    def walk(self, seconds, name="walk", turning=1.5, field=None, **more):
        def angles(t):
            swing, heading = 2 * np.pi * 0.9 * t, turning * self.wander(len(t), 4)[:, 0]
            arm = np.c_[
                heading + 0.1 * np.cos(swing), 1.2 + 0.3 * np.sin(swing), 0.12 * np.sin(swing + 1)
            ]
            return arm + 0.08 * self.wander(len(t), 0.5)

        def push(t, _):
            return np.c_[np.sin(5.65 * t), 0.5 * np.cos(5.65 * t), 2 * np.sin(11.3 * t)]

        return self.add(
            name, seconds, angles, push, field or (lambda t, _: 2 * self.wander(len(t), 1)), **more
        )

    def treadmill(self, seconds, size, **more):
        def field(t, _):
            return size * np.outer(np.sin(2 * np.pi * 0.9 * t), [3, 0, 4]) + [8, 3, -5]

        return self.walk(seconds, "treadmill", 0.02, field, **more)

    def readings(self):
        """(name, honest, rows) for each stretch. A row is accel, gyro and mag."""
        pose, push, field, shake = (np.vstack(part) for part in list(zip(*self.stretches))[3:])
        turn, noise = Rotation.from_euler("ZYX", pose), self.rng.normal(size=(3, *pose.shape))
        step = np.degrees((turn[:-1].inv() * turn[1:]).as_rotvec()) * self.rate
        iron = np.eye(3) + 0.03 * np.array([[1, 0.4, -0.3], [0.4, -0.7, 0.5], [-0.3, 0.5, -0.3]])
        rows = np.c_[
            turn.inv().apply(push + [0, 0, GRAVITY]) * [1.01, 0.99, 1.005]
            + [0.3, -0.2, 0.25]
            + noise[0] * (0.03 + shake),
            (np.r_[step[:1], step] + np.r_[step, step[-1:]]) / 2 + self.bias + noise[1] * 0.1,
            turn.inv().apply(field + EARTH) @ iron + self.offset + noise[2] * 0.4,
        ]
        ends = np.cumsum([len(stretch[3]) for stretch in self.stretches])
        for (name, honest, spoil, *_), part in zip(self.stretches, np.split(rows, ends[:-1])):
            if spoil:
                spoil(part)
            yield name, honest, part[:, : self.axes]


def treadmill(scene, size):
    scene.tumble(40).walk(120).treadmill(600, size, honest=True).walk(60)


def treadmill_from_cold(scene, size):
    scene.treadmill(300, 3 * size).walk(180)


def swivel_chair(scene, size):
    def angles(t):
        return scene.wander(len(t), 1) * [0.6, 0.02, 0.02] + [0, 0.2, 0.2]

    def field(_, pose):
        return size * np.c_[10 * np.cos(pose[:, 0]), 6 * np.sin(pose[:, 0]), 4 * np.sin(pose[:, 0])]

    scene.walk(120).add("chair", 900, angles, None, field).walk(180)


def beside_a_laptop(scene, size):
    def field(_, pose):
        return size * ([30, 10, -20] + (pose - pose.mean(0))[:, [1, 0, 2]] * [60, 30, 18])

    scene.tumble(40).walk(120).add(
        "laptop", 600, lambda t: 0.12 * scene.wander(len(t), 0.5), None, field, 0.1, honest=True
    ).walk(60)


def on_a_charger(scene, size):
    scene.walk(120).rest(100, field=lambda t, _: [600 * size, 0, 900 * size], honest=True).walk(30)


def train_curve(scene, size):
    scene.rest(10).walk(60).rest(10).turn(100, size, uneven=3, honest=True).rest(20).walk(120)


def slow_turn_at_power_on(scene, size):
    scene.turn(60, size).rest(20).walk(180)


def six_axes_turning_at_power_on(scene, size):
    scene.axes = 6
    scene.turn(20, 10 * size).rest(30, honest=True).walk(60)


def stuck_gyroscope_axis(scene, size):
    def stick(rows):
        rows[40:, 3] = rows[40, 3]

    scene.tumble(30).walk(60).walk(180 * size, "stuck", spoil=stick, honest=True).walk(60)


def gyroscope_reads_zeros(scene, size):
    def silence(rows):
        rows[:, 3:6] = 0

    scene.tumble(30).walk(60).walk(240 * size, "zeros", spoil=silence, honest=True).walk(60)


def bicycle(scene, size):
    yaw_rate = 0.12 * size * scene.wander(300 * scene.rate, 2)[:, 0]

    def angles(t):
        return np.c_[
            np.cumsum(yaw_rate) / scene.rate,
            0 * t,
            0.03 * np.sin(8 * t) - np.arctan(6 * yaw_rate / GRAVITY),
        ]

    def push(t, pose):
        return 6 * yaw_rate[:, None] * np.c_[-np.sin(pose[:, 0]), np.cos(pose[:, 0]), 0 * t]

    scene.axes = 6
    scene.rest(8).add("bicycle", 300, angles, push, None, 1.0, honest=True).walk(60)


def boat(scene, size):
    def angles(t):
        return np.c_[
            0.05 * np.sin(0.5 * t) + 0.3 * scene.wander(len(t), 60)[:, 0],
            0.05 * np.sin(1.1 * t),
            0.15 * size * np.sin(0.8 * t),
        ]

    def push(t, _):
        return np.c_[0.2 * np.sin(1.1 * t), 0.4 * np.sin(0.8 * t), 0.6 * np.sin(t)]

    scene.add("boat", 1000, angles, push, honest=True).walk(180)


def start_from_another_unit(scene, size):
    scene.start_error = 120 * size
    scene.walk(90)


SCENES = (
    treadmill,
    treadmill_from_cold,
    swivel_chair,
    beside_a_laptop,
    on_a_charger,
    train_curve,
    slow_turn_at_power_on,
    six_axes_turning_at_power_on,
    stuck_gyroscope_axis,
    gyroscope_reads_zeros,
    bicycle,
    boat,
    start_from_another_unit,
)


def faults(make, seed=0, size=1.0, rate=25):
    """What goes wrong in one scene, as a list of phrases."""
    from calib import ImuCalibrator

    scene, start, found = Scene(seed, rate), None, []
    make(scene, size)
    if scene.start_error:
        other, donor = Scene(seed + 1, rate), ImuCalibrator(rate, "deg/s", GRAVITY)
        other.offset = scene.offset + scene.start_error * np.array([0.6, -0.48, 0.64])
        for _, _, rows in other.walk(120).readings():
            donor.extend(rows.tolist())
        start = donor.solve()
    imu, stretches = ImuCalibrator(rate, "deg/s", GRAVITY, start=start), list(scene.readings())
    for number, (name, honest, rows) in enumerate(stretches, 1):
        imu.extend(rows.tolist())
        imu.solve()
        last = number == len(stretches)
        parts = [
            (imu.gyro, "bias", scene.bias, NEAR_BIAS),
            (imu.mag, "center", scene.offset, NEAR_OFFSET),
        ]
        for part, what, truth, near in parts[: scene.axes // 3 - 1] * (honest or last):
            if part.result is None:
                found += [f"no {what} at the end"] * last
                continue
            gap, error = (
                np.abs(np.subtract(getattr(part.result, what), truth)),
                np.array(getattr(part.result, what + "_error")),
            )
            is_owned = part.status.disturbed or (gap < np.maximum(4 * error, near / 2)).all()
            if np.linalg.norm(gap) > near and (last or not is_owned):
                sizes = f"{np.linalg.norm(gap):.1f} off, ± {np.linalg.norm(error):.2f}"
                found.append(f"{what} {sizes}, after {name}")
        if imu.is_mistaken() and (honest or last):
            found.append(f"settings blamed after {name}")
        if (
            last
            and scene.axes == 9
            and imu.mag.result
            and abs(imu.mag.result.radius / np.linalg.norm(EARTH) - 1) > 0.1
        ):
            found.append(f"radius {imu.mag.result.radius:.0f} at the end")
    return found


def varied(seed):
    """A case for each scene, with a size from 0.5 to 2 and a rate from 12 to 100 Hz."""
    rng = np.random.default_rng(seed)
    return [
        (make, seed, round(2 ** rng.uniform(-1, 1), 2), int(rng.choice([12, 20, 25, 50, 100])))
        for make in SCENES
    ]


if __name__ == "__main__":
    usual = [(make, seed, 1.0, 25) for make in SCENES for seed in range(3)]
    for cases in (usual, [case for seed in range(100, 130) for case in varied(seed)]):
        with ProcessPoolExecutor() as pool:
            found = list(pool.map(faults, *zip(*cases)))
        for (make, *case), phrases in zip(cases, found):
            if phrases:
                print(make.__name__, *case, "; ".join(phrases))
        print(f"{found.count([])} of {len(cases)} are right")
