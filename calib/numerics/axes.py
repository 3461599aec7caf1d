"""How one sensor's axes lie along another's, such as "y,x,-z"."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.numerics.rotation import Matrix, Vector

SAME = "x,y,z"
_EVEN_ORDERS = ((0, 1, 2), (1, 2, 0), (2, 0, 1))


class Axes:
    """Along the frame's axis i lies the sensor's axis `order[i]`, times `signs[i]`."""

    def __init__(self, order: "Sequence[int]", signs: "Sequence[int]") -> None:
        self.order, self.signs = tuple(order), tuple(signs)

    def apply(self, reading: "Vector") -> "tuple[float, ...]":
        """A reading of the sensor, in the frame."""
        (i, j, k), (x, y, z) = self.order, self.signs
        return (
            reading[i] if x > 0 else -reading[i],
            reading[j] if y > 0 else -reading[j],
            reading[k] if z > 0 else -reading[k],
        )

    def undo(self, vector: "Vector") -> "Vector":
        """A vector of the frame, in the sensor's own axes."""
        own = [0.0] * 3
        for axis in range(3):
            own[self.order[axis]] = vector[axis] if self.signs[axis] > 0 else -vector[axis]
        return own

    def apply_to_matrix(self, matrix: "Matrix") -> "tuple[tuple[float, ...], ...]":
        """A matrix that acts in the sensor's axes, as it acts in the frame."""
        return tuple(map(self.apply, zip(*map(self.apply, zip(*matrix)))))

    def inverse(self) -> "Axes":
        order = list(map(self.order.index, range(3)))
        return Axes(order, [self.signs[axis] for axis in order])

    def negative(self) -> "Axes":
        return Axes(self.order, [-sign for sign in self.signs])

    def is_same(self, other: "Axes") -> bool:
        return self.order == other.order and self.signs == other.signs

    def is_right_handed(self) -> bool:
        x, y, z = self.signs
        return (self.order in _EVEN_ORDERS) == (x * y * z > 0)

    def __str__(self) -> str:
        return ",".join("-" * (sign < 0) + "xyz"[at] for at, sign in zip(self.order, self.signs))


def parse_axes(text: str) -> Axes:
    """Raises `ValueError` unless `text` names each of x, y and z once, perhaps with a sign."""
    words = [word.strip() for word in str(text).lower().split(",")]
    names = [word[1:] if word[:1] in ("-", "+") else word for word in words]
    if sorted(names) != ["x", "y", "z"]:
        raise ValueError('mag_axes must name each of x, y and z once, as in "y,x,-z"')
    return Axes(["xyz".index(name) for name in names], [-1 if "-" in word else 1 for word in words])


def right_handed_axes() -> "list[Axes]":
    """All 24."""
    orders = _EVEN_ORDERS + tuple((j, i, k) for i, j, k in _EVEN_ORDERS)
    every = (Axes(order, (x, y, 1)) for order in orders for x in (1, -1) for y in (1, -1))
    return [axes if axes.is_right_handed() else axes.negative() for axes in every]
