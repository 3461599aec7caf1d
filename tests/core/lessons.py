"""More samples for each saved fixture, so that a test can see it carry on learning."""

from kit import SOFT, Random, wander


def _curve(random, inputs):
    for _ in range(60):
        xs = [random.uniform(0, 9) for _ in range(inputs)]
        yield xs, 2 + 2 * xs[0] + random.normal(0.1)


def teach(name, learner):
    """Give the fixture of this name readings of a sensor that has moved on a little."""
    random, unit = Random(5), 100 if "counts" in name else 1
    if name.startswith(("line", "polynomial", "regression")):
        for xs, y in _curve(random, learner.width - 1):
            row = [round(value) if unit > 1 else value for value in xs + [y]]
            learner.extend([row])
    elif name.startswith("drift"):
        for xs, y in _curve(random, 1):
            learner.learn(xs, y - 1, 0)
    elif name.startswith("mag"):
        for row in wander(random, 150, (20.5, -10, 30)):
            learner.update(*[round(value * unit) if unit > 1 else value for value in row])
    elif name.startswith("accel"):
        for _ in range(6):
            pose = [a + b for a, b in zip(random.direction(), (0.04, -0.02, 0.06))]
            for _ in range(30):
                learner.update(*random.blur(pose, 0.003))
    elif name.startswith("gyro"):
        for _ in range(200):
            learner.update(*random.blur((5.03, -2, 1.95), 0.1), temperature=39.5)
    else:
        for row in random.shell(60, learner.width, soft=SOFT):
            learner.extend([[round(value * unit) if unit > 1 else value for value in row]])
    return learner
