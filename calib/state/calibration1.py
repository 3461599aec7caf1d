"""The JSON calibration, version 1. It is released: nothing here may change.

Each model has its result's public name, and a shape for each field: one entry for each level
of lists. An entry is a length, or a name for lengths that must agree.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    Fields = dict[str, tuple[int | str, ...]]


def _fields(*numbers: str, **lists: "tuple[int | str, ...]") -> "Fields":
    for name in ("count", "residual_sd") + numbers:
        lists[name] = ()
    return lists


def _shape(axes: int, *numbers: str) -> "Fields":
    return _fields(
        "radius",
        "radius_error",
        *numbers,
        center=(axes,),
        center_error=(axes,),
        axes=(axes,),
        axes_error=(axes,),
        matrix=(axes, axes),
        matrix_error=(axes, axes),
    )


def _curve(*numbers: str, **lists: "tuple[int | str, ...]") -> "Fields":
    return _fields(
        "degree",
        "degrees_of_freedom",
        *numbers,
        coefficients=("terms",),
        errors=("terms",),
        origin=("inputs",),
        scales=("inputs",),
        centered=("terms",),
        error_terms=("free terms", "terms"),
        **lists,
    )


_LINE = ("slope", "slope_error", "intercept", "intercept_error", "r_squared", "degrees_of_freedom")
_ELLIPSE = ("angle", "angle_error", "area", "area_error", "eccentricity", "eccentricity_error")

MODELS = {
    "line": ("LineResult", _fields(*_LINE, pivot=(4,))),
    "polynomial": ("PolynomialResult", _curve("r_squared")),
    "regression": ("RegressionResult", _curve("r_squared")),
    "drift": ("DriftResult", _curve(low=("inputs",), high=("inputs",))),
    "circle": ("CircleResult", _shape(2)),
    "sphere": ("SphereResult", _shape(3)),
    "ellipse": ("EllipseResult", _shape(2, *_ELLIPSE)),
    "ellipsoid": ("EllipsoidResult", _shape(3)),
    "accelerometer": (
        "AccelResult",
        _fields(
            "radius",
            center=(3,),
            center_error=(3,),
            matrix=(3, 3),
            temperature_slope=(3,),
            temperatures=(3,),
        ),
    ),
    "gyroscope": (
        "GyroResult",
        _fields(bias=(3,), bias_error=(3,), coefficients=(3, "powers"), temperatures=(3,)),
    ),
}
