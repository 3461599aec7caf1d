"""Steady acceleration, as in a car or a lift, which an accelerometer alone takes for a rest.

It gives poses that miss the result and all point one way. A changed sensor misses on every side.
"""

from calib.numerics.linear import combine, dot, scaled
from calib.numerics.rotation import norm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.rotation import Matrix, Vector

_ONE_WAY = 0.85  # The mean cosine from that way.
_SAME_WAY = 0.93  # The cosine between two poses.


def vehicle_way(missing: "Matrix", others: "Matrix", is_checked: bool) -> "Vector | None":
    """The way that the `missing` poses point, if they are a vehicle's. All are corrected, in g."""
    if not missing:
        return None
    # A checked fit drops one stray pose itself. One of few poses would bend to it instead.
    if len(missing) == 1 and (
        is_checked or all(dot(missing[0], other) < _SAME_WAY for other in others)
    ):
        return None
    mean = combine([1 / (norm(point) or 1) / len(missing) for point in missing], missing)
    return scaled(1 / norm(mean), mean) if norm(mean) > _ONE_WAY else None


def is_carried(point: "Vector", way: "Vector | None") -> bool:
    return way is not None and dot(way, point) > _ONE_WAY
