"""A compiled model as a PlatformIO library."""

import json
from pathlib import Path

from edgealign_codegen.c.backend import emit_c

from ..errors import InputError
from ..resources import aligner_sources
from .compiled import AnyModel, Model

_MANIFEST, _KEYWORD = "library.json", "edgealign-generated"


def library_files(model: AnyModel, name: str) -> dict[str, str]:
    """The sources and their manifest, which lists them so that nothing else in the folder is built or packed."""
    sources = model.sources | aligner_sources() if isinstance(model, Model) else emit_c(model.graph, name)
    manifest = {
        "name": name,
        "version": f"1.0.0+{model.hash:016x}",
        "description": "A Keras model compiled to C by edgealign",
        "keywords": ["keras", "inference", _KEYWORD],
        "frameworks": "*",
        "platforms": "*",
        "headers": f"{name}.h",
        "export": {"include": sorted(sources)},
        "build": {
            "srcDir": ".",
            "includeDir": ".",
            "srcFilter": [f"+<{file}>" for file in sorted(sources) if file.endswith(".c")],
            "flags": "-O2",
        },
    }
    return {**sources, _MANIFEST: json.dumps(manifest, indent=2) + "\n"}


def earlier_library(folder: Path, files: dict[str, str]) -> set[str]:
    """The files of the library that was generated in `folder`, if any. Refuses one that `files` do not stand in for."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        names = {_MANIFEST, *manifest["export"]["include"]} if _KEYWORD in manifest["keywords"] else set()
        headers = names & {manifest["headers"], "ea_pair.h"}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    # A manifest describes one library, so a second here would drop the first from the user's builds.
    if others := sorted(name for name in headers.difference(files) if (folder / name).exists()):
        raise InputError(
            f"{folder} holds another generated library, with {others[0]}. "
            "Give each model a folder of its own, or delete the old one."
        )
    return names
