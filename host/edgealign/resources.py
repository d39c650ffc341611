"""The C, board and model files that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parents[1]
"""Holds core/, boards/, models/ and the firmware: the checkout, or its copy inside an installed package."""


def c_sources(*folders: str) -> dict[str, str]:
    """File name to text, for the C anywhere under shipped folders such as "core"."""
    paths = sorted(
        (path for folder in folders for path in (ASSETS / folder).rglob("*.[ch]")), key=lambda path: path.name
    )
    return {path.name: path.read_text(encoding="utf-8") for path in paths}


def aligner_sources() -> dict[str, str]:
    """The part of the core that aligns and maps, without the serial link."""
    return c_sources("core/align", "core/map")


def server_sources() -> dict[str, str]:
    """The part of the core that runs a model for the host, without the aligner."""
    return c_sources("core/server")
