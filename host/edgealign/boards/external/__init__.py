"""The kind `external`: a board whose firmware its user compiles and flashes, from the C that `build` writes."""

from edgealign.boards.kind import BoardKind

KIND = BoardKind
