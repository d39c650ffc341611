"""Hands built files to the user, in a folder that may also hold their own."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from edgealign.boards.folders import files_under
from edgealign.errors import InputError
from edgealign_codegen.c.library import replace_files

_RECORD = ".edgealign-files.json"


def export_image(image: Path, folder: Path) -> Path:
    """Copies the image and its project into `folder`."""
    files = files_under(image.parent)
    del files["contents.sha256"]
    export_files(files, folder)
    return folder / image.name


def export_files(files: Mapping[str, bytes], folder: Path) -> None:
    """Replaces only files that an earlier export left as they are."""
    try:
        record = json.loads((folder / _RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        record = {}
    present = {name: (folder / name).read_bytes() for name in {*files, *record} if (folder / name).exists()}
    ours = {name for name, content in present.items() if record.get(name) == _sha256(content)}
    for name in sorted(present.keys() & files.keys() - ours):
        if present[name] != files[name]:
            raise InputError(f"{folder / name} is your own or was edited, and would be lost. Choose another -o folder.")

    record = {name: _sha256(content) for name, content in files.items()}
    replace_files(folder, {**files, _RECORD: json.dumps(record, indent=1).encode()})
    for name in ours - files.keys():
        (folder / name).unlink()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
