"""`edgealign bitstream`."""

import click

from ..boards.kind import BoardKind, Load
from .board_options import building_command


@building_command
def bitstream(board: BoardKind, load: Load) -> str:
    """Build an FPGA board's bitstream or overlay, with a model in it.

    It fails if timing is not met. If Vitis HLS or Vivado is missing, it still writes the whole project.
    """
    return f"The bitstream is {board.build_bitstream(*load(), click.echo)}."
