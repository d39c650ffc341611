"""The kind `posix`: the firmware as a program for this computer, behind a pseudo-terminal."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from edgealign.boards import Endpoint, terminal
from edgealign.boards.fields import Word
from edgealign.boards.kind import BoardKind
from edgealign_codegen.toolchain.compiler import build_program


@dataclass(frozen=True, kw_only=True)
class Posix(BoardKind):
    """A board that is only ever a twin."""

    flags: tuple[Word, ...] = ()
    """More options for the C compiler."""

    @property
    def has_twin(self) -> bool:
        return True

    def compile(self, project: Mapping[str, bytes]) -> Path:
        return build_program(
            {Path(name).name: text.decode(errors="replace") for name, text in project.items()}, self.flags
        )

    @contextmanager
    def twin(self, image: Path) -> Iterator[Endpoint]:
        with terminal.behind([image.absolute()]) as port:
            yield Endpoint(port, "firmware built for this computer")


KIND = Posix
