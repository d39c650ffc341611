"""The `native` board: the firmware built for this computer, behind a pseudo-terminal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from edgealign.boards import Twin, held_reference, terminal
from edgealign.models import AnyModel
from edgealign.resources import c_sources
from edgealign_codegen.toolchain.compiler import build_program

if TYPE_CHECKING:
    from edgealign.reference import Reference


def build(model: AnyModel, flags: Sequence[str] = (), reference: "Reference | None" = None) -> Path:
    core = held_reference.core_sources(model, reference, "native")
    return build_program({**core, **c_sources("boards/native"), **model.sources}, flags)


@contextmanager
def twin(image: Path) -> Iterator[Twin]:
    with terminal.behind([image.absolute()]) as port:
        yield Twin(port, "firmware built for this computer")
