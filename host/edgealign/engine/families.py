"""What an aligner's model sees, and the moves that it chooses from. Its input's name and shape say which."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DOTPLOT_WIDTH = 32
DIAGONALS, WINDOWS, PIXELS = range(3, 64, 2), range(10, 101), range(1, 7)
INPUT_NAMES = ("dotplot", "image", "bordered_image")


class _Family:
    @property
    def input_shape(self) -> tuple[int, int, int]:
        raise NotImplementedError

    @property
    def gaps(self) -> tuple[int, ...]:
        """For each move: 0 for forward, above it for a deletion of that many bases, and below it for an insertion."""
        raise NotImplementedError

    @property
    def moves(self) -> int:
        return len(self.gaps)

    @property
    def forward(self) -> int:
        return self.gaps.index(0)

    @property
    def input_bytes(self) -> int:
        return -(-math.prod(self.input_shape) // 8)

    def unpack(self, packed: "NDArray[np.uint8]") -> "NDArray[np.float32]":
        """The core's observations, one a row, as a batch for Keras."""
        import numpy as np

        bits = np.unpackbits(packed, axis=1, count=math.prod(self.input_shape), bitorder="little")
        return bits.reshape(len(packed), *self.input_shape).astype(np.float32)


@dataclass(frozen=True)
class Dotplot(_Family):
    """See core/align/walk/ea_dotplot.h."""

    diagonals: int = 25

    input_name = "dotplot"

    def __post_init__(self) -> None:
        if self.diagonals not in DIAGONALS:
            raise InputError(f"a dot plot has an odd number of diagonals from 3 to 63, not {self.diagonals}.")

    @property
    def input_shape(self) -> tuple[int, int, int]:
        return self.diagonals, DOTPLOT_WIDTH, 1

    @property
    def gaps(self) -> tuple[int, ...]:
        return tuple(range(-(self.diagonals // 2), self.diagonals // 2 + 1))

    @property
    def defines(self) -> dict[str, int]:
        return {"EA_DIAGONALS": self.diagonals}


@dataclass(frozen=True)
class Image(_Family):
    """The papers' picture; see core/align/walk/ea_image.h."""

    window: int = 50
    pixels: int = 2
    bordered: bool = False

    def __post_init__(self) -> None:
        if self.window not in WINDOWS or self.pixels not in PIXELS:
            raise InputError(
                f"an image has a window of 10 to 100 bases and 1 to 6 pixels, not {self.window} and {self.pixels}."
            )

    @property
    def input_name(self) -> str:
        return "bordered_image" if self.bordered else "image"

    @property
    def input_shape(self) -> tuple[int, int, int]:
        border = 2 * self.bordered
        return (self.window + border) * self.pixels, (2 + border) * self.pixels, 3

    @property
    def gaps(self) -> tuple[int, ...]:
        return 0, -1, 1

    @property
    def defines(self) -> dict[str, int]:
        picture = {
            "EA_IMAGE_WINDOW": self.window,
            "EA_IMAGE_PIXELS": self.pixels,
            "EA_IMAGE_BORDER": int(self.bordered),
        }
        return {"EA_DIAGONALS": 3, **picture}


Family: TypeAlias = Dotplot | Image

DEFAULT_FAMILY = Dotplot()


def is_aligner(keras_model: Any) -> bool:
    names = [tensor.name for tensor in getattr(keras_model, "inputs", None) or ()]
    return len(names) == 1 and names[0] in INPUT_NAMES


def family_of(keras_model: Any) -> Family:
    tensors = [getattr(keras_model, side, None) or () for side in ("inputs", "outputs")]
    names = [tensor.name for tensor in tensors[0]]
    inputs, outputs = ([tuple(tensor.shape[1:]) for tensor in side] for side in tensors)
    images = (Image(window, pixels, bordered) for window in WINDOWS for pixels in PIXELS for bordered in (False, True))
    families: list[Family] = [*map(Dotplot, DIAGONALS), *images]
    for family in families:
        if (names, inputs, outputs) == ([family.input_name], [family.input_shape], [(family.moves,)]):
            return family
    from ..labeller import torsions  # It needs NumPy.

    if names == [torsions.INPUT_NAME]:
        raise InputError("this model labels protein loops and cannot align. Run it with `edgealign label`.")
    hint = "" if is_aligner(keras_model) else ' To name an input, build with keras.Input(shape, name="dotplot").'
    raise InputError(
        f'an aligner\'s model has one input named "dotplot" of shape (D, {DOTPLOT_WIDTH}, 1) and D outputs, for an odd '
        'D from 3 to 63. Or it has 3 outputs and an input "image" of (W*p, 2*p, 3) or "bordered_image" of '
        f"((W+2)*p, 4*p, 3), for W from 10 to 100. This one takes {names} of shape {inputs} and gives {outputs}.{hint}"
    )
