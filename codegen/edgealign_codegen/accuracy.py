"""What quantising cost a model, and the limit past which it is refused."""

from dataclasses import dataclass

from .errors import InputError

MAX_ERROR = 0.1
"""The error that int8 may cause in a model's outputs, as a share of their spread."""


@dataclass(frozen=True)
class Accuracy:
    """How an int8 model compares with the float one on its calibration inputs."""

    error: float
    """The root mean square of the outputs' error, as a share of their spread. Of several outputs, the worst counts."""
    spreads: tuple[float, ...]
    """The standard deviation of each float output from input to input."""
    agreement: float | None
    """How often both have the same largest output along the last axis, if that has several."""
    inputs: int
    outliers: int
    """Further inputs, left out because they lie so far from the rest that int8 cannot serve both."""
    worst_layer: str
    """The layer that adds most error, or "" if the quantising of the input itself does."""

    def __str__(self) -> str:
        text = f"On {self.inputs:,} calibration inputs, int8's error is {self.error:.2%} of the outputs' spread"
        if self.agreement is not None:
            text += f", and the largest output is float32's in {self.agreement:.1%}"
        if self.outliers:
            text += f". Outliers left out: {self.outliers:,}. Inputs like those are clamped, and need float32"
        return f"{text}."

    def require(self, max_error: float) -> None:
        if not self.error <= max_error:
            place = f'layer "{self.worst_layer}"' if self.worst_layer else "the input"
            raise InputError(
                f"{self} The limit is {max_error:.2%}, and most is lost in {place}. Use float32, calibrate on a few "
                "hundred typical and varied inputs, or accept the loss with --max-error (`max_error` in Python)."
            )
