"""What an aligner's model sees, and the moves that it chooses from. Its input's name and shape say which."""

import itertools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DOTPLOT_WIDTH = 32
DIAGONALS, WINDOWS, PIXELS = range(3, 64, 2), range(10, 101), range(1, 7)
LABELLER_INPUT = "residues"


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
    """The family of models that see where bases match on the near diagonals; see core/align/walk/ea_dotplot.h."""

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
    """The family of models that see the papers' picture of both sequences; see core/align/walk/ea_image.h."""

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


class Signature(NamedTuple):
    """The names of a model's inputs, and the shapes of its inputs and outputs without the batch."""

    names: list[str]
    inputs: list[list[int | None]]
    outputs: list[list[int | None]]

    @classmethod
    def of(cls, keras_model: Any) -> "Signature":
        sides = [getattr(keras_model, side, None) or () for side in ("inputs", "outputs")]
        return cls([tensor.name for tensor in sides[0]], *([list(each.shape[1:]) for each in side] for side in sides))

    def find_family(self) -> Family | None:
        """The family whose names and shapes these are, or None if the model is not an aligner's."""
        images = (Image(window, size, border) for window in WINDOWS for size in PIXELS for border in (False, True))
        for family in itertools.chain[Family](map(Dotplot, DIAGONALS), images):
            if self == ([family.input_name], [list(family.input_shape)], [[family.moves]]):
                return family
        return None

    def family(self) -> Family:
        """As `find_family`, but refuses a model that is not an aligner's."""
        if family := self.find_family():
            return family
        if self.names == [LABELLER_INPUT]:
            raise InputError("this model labels protein loops and cannot align. Run it with `edgealign label`.")
        raise InputError(
            f'an aligner\'s model has one input named "dotplot" of shape (D, {DOTPLOT_WIDTH}, 1) and D outputs, for an '
            'odd D from 3 to 63. Or it has 3 outputs and an input "image" of (W*p, 2*p, 3) or "bordered_image" of '
            f"((W+2)*p, 4*p, 3), for W from 10 to 100. This one takes {self.names} of shape {self.inputs} and gives "
            f'{self.outputs}. To name an input, build with keras.Input(shape, name="dotplot").'
        )


def family_of(keras_model: Any) -> Family:
    return Signature.of(keras_model).family()
