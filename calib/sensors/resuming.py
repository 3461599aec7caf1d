"""What still holds of a saved calibrator, when the program's settings are no longer the same."""

from calib.numerics import const
from calib.sensors.iron import fits_field
from calib.state.reading import filled, is_same
from calib.state.writing import saved

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

# All that a calibrator of one sensor has learnt rests on these, and on no other setting.
_FOUNDATIONS = const("degree through_origin inputs planar counts gravity")


def _imu(imu: "Any", old: "Any", changed: "list[str]") -> bool:
    """Each result is in its sensor's own axes and unit. The estimate is in the frame, and goes."""
    from calib.sensors.imu.start import begin_from

    if not set(changed) & {"rate", "gyro_unit", "gravity", "field", "mag_axes", "start"}:
        filled(imu, saved(old))
        return True
    results, learner = old.result, imu.learner
    if not results:
        return False
    # A new unit may be a new range or a mended mistake, which need opposite changes to the bias.
    gyro, mag = None if "gyro_unit" in changed else results.gyro, results.mag
    mag = mag if mag and fits_field(mag.radius, imu.options["field"]) else None
    begin_from(learner, results.replaced(gyro=gyro, mag=mag))
    is_same_accel = not ("gravity" in changed or not is_same(old.accel.start, imu.accel.start))
    if is_same_accel:
        learner.accel = old.accel
    learner.after_loading()
    imu.after_loading()
    return bool(gyro or mag or (is_same_accel and results.accel))


def take_over(new: "Any", old: "Any") -> bool:
    """True if anything held."""
    changed = [name for name in new.options if not is_same(new.options[name], old.options[name])]
    if "gyro_unit" in new.options:
        new.reset()
        return _imu(new, old, changed)
    if "inputs" in changed and new.options["inputs"] == 1 and not new.knows_inputs:
        if set(changed) & {"degree", "through_origin"}:
            return False
        new.set_inputs(old.options["inputs"])
        filled(new, saved(old))
        new.knows_inputs = False
        return True
    if set(changed) & set(_FOUNDATIONS.split()) or (
        "start" in changed and "gravity" in new.options
    ):
        return False
    if (
        "field" in changed
        and old.result
        and not fits_field(old.result.radius, new.options["field"])
    ):
        return False
    new.reset()
    filled(new, saved(old))
    return True
