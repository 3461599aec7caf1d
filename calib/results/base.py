"""What every result has."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from typing_extensions import Self

    from calib.results.text import Table

    Vector = tuple[float, ...]
    Matrix = tuple[Vector, ...]


class Result:
    """Named numbers.

    `model` says which fit or calibrator made them, and `count` from how many samples.
    `residual_sd` is the scatter that the model leaves, in the samples' unit.
    """

    model: str
    counted = "samples"  # What `count` is the number of.

    def __init__(self, count: int, residual_sd: float) -> None:
        self.model = self.model  # From the class to the object, so that `vars` shows it too.
        self.count, self.residual_sd = count, residual_sd

    def replaced(self, **changes: "Any") -> "Self":
        """A copy with some fields changed."""
        fields = dict(self.__dict__)
        del fields["model"]
        fields.update(changes)
        return type(self)(**fields)

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        """The numbers that a person wants to see. `names` are those of a regression's inputs."""
        from calib.results import text

        return [("residual sd", text.scatter(self.residual_sd))]

    def __str__(self) -> str:
        from calib.results import text

        return text.titled(self.model, self.count, self.counted, self.table())

    def __repr__(self) -> str:
        fields = sorted("%s=%r" % item for item in self.__dict__.items() if item[0] != "model")
        return "%s(%s)" % (type(self).__name__, ", ".join(fields))
