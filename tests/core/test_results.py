"""What a result shows a person, and what it declares."""

from kit import SOFT, Random, every_fit, fed, raised

import calib


def test_a_result_prints_as_a_few_readable_lines():
    sphere = calib.SphereResult(
        count=300,
        residual_sd=0.25,
        center=(20.0123, -1234.56, 0.0),
        center_error=(0.031, 12.0, 0.5),
        radius=50.0,
        radius_error=float("inf"),
        axes=(50.0,) * 3,
        axes_error=(0.0,) * 3,
        matrix=((1, 0, 0), (0, 1, 0), (0, 0, 1)),
        matrix_error=((0, 0, 0),) * 3,
    )
    assert str(sphere).split("\n") == [
        "sphere from 300 samples (± one standard error)",
        "  center       20.0123 ± 0.031   -1234.6 ± 12   0.000 ± 0.5",
        "  radius       50 ± unknown",
        "  correction   raw - center",
        "  residual sd  0.25",
    ]
    assert repr(sphere).startswith("SphereResult(axes=(50.0, 50.0, 50.0), ")


def test_every_result_prints_and_has_its_own_class():
    for fit, rows in every_fit():
        result = fed(fit, rows).solve()
        assert type(result) is getattr(calib, type(fit).__name__[:-3] + "Result")
        assert str(result).startswith(result.model + " from 120 samples")
        assert 4 < len(str(result).split("\n")) < 13
        assert hasattr(result, "angle") == (result.model == "ellipse")


def test_a_reading_with_the_wrong_number_of_values_is_an_error():
    raised(
        ValueError, fed(calib.EllipsoidFit(), Random().shell(50, soft=SOFT)).solve().correct, 1, 2
    )
    raised(ValueError, fed(calib.RegressionFit(2), Random().shell(50)).solve().predict, 1)
