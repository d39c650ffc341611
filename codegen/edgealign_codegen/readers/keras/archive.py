"""Reads a .keras file, which is a zip of a config, a version and HDF5 weights."""

import functools
import json
import re
import zipfile
from pathlib import Path
from typing import Any

from edgealign_codegen.errors import InputError

from .hdf5 import read_arrays
from .saved import MOST_BYTES, Array, Matches, Part, Saved, damaged, holders, paired, reading
from .screening import screen

SIGNATURE = b"PK\x03\x04"
_WEIGHTS = "model.weights.h5"
_MOST_JSON_BYTES = 1 << 26


def read_archive(path: Path) -> Saved:
    if not zipfile.is_zipfile(path):
        raise InputError("not a whole .keras file: its end is missing. Copy or save it again.")
    with reading("its config.json"):
        config = json.loads(_member(path, "config.json", _MOST_JSON_BYTES))
        screen(config)  # Code is the first thing to object to, whatever else is wrong.
    with reading("its metadata.json"):
        release = str(json.loads(_member(path, "metadata.json", _MOST_JSON_BYTES))["keras_version"])
    with reading(f"its {_WEIGHTS}"):
        stored = read_arrays(_member(path, _WEIGHTS, MOST_BYTES))
    # Some releases wrote Windows's separator, or had another name for a model's layers.
    arrays = {
        name.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers").replace("/_", "/"): array
        for name, array in stored.items()
    }
    return Saved(release, config, sum(array.size for array in stored.values()), functools.partial(_match, arrays, ""))


def copy_archive(path: Path, config: Any, copy: Path) -> None:
    """Writes a .keras file that holds only what has been checked."""
    with zipfile.ZipFile(copy, "w") as archive:
        archive.writestr("config.json", json.dumps(config))
        for name in ("metadata.json", _WEIGHTS):
            archive.writestr(name, _member(path, name, MOST_BYTES))


def _member(path: Path, name: str, most_bytes: int) -> bytes:
    with zipfile.ZipFile(path) as archive:
        if name not in archive.namelist():
            raise InputError(f"it is a zip file with no {name}, so not a whole .keras file.")
        member = archive.getinfo(name)
        if member.file_size > most_bytes:
            raise InputError(f"its {name} would unpack to {member.file_size:,} bytes, and the limit is {most_bytes:,}.")
        # Only these are unpacked a piece at a time, so that a false size cannot fill the memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged(f"its {name} is compressed in a way that Keras never uses")
        with archive.open(member) as file:
            return file.read(member.file_size + 1)


def _match(arrays: dict[str, Array], prefix: str, model: Part) -> Matches:
    """A layer is stored under its class's name in snake case, and a number that rises through the model."""
    groups: dict[str, dict[int, str]] = {}
    for name in arrays:
        if found := re.match(rf"{re.escape(prefix)}layers/(\w+?)(?:_(\d+))?/", name):
            groups.setdefault(found[1].replace("_", ""), {})[int(found[2] or 0)] = found[0]
    for part in filter(Part.has_weights, model.parts):
        if not (left := groups.get(part.kind.lower())):
            raise damaged(f'it has no weights for layer "{part.name}"')
        group = left.pop(min(left))
        if part.layer is None:
            yield from _match(arrays, group, part)
            continue
        for path, holder in holders(part.layer):
            folder = group + "".join(f"{name.lstrip('_')}/" for name in path) + "vars/"
            count = sum(name.startswith(folder) for name in arrays)
            yield from paired(part.name, holder.weights, [arrays[f"{folder}{n}"] for n in range(count)])
