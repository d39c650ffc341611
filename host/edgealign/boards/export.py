"""Hands built files to the user, in a folder that may also hold their own."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from edgealign.boards.folders import files_under
from edgealign_codegen.errors import InputError, naming_a_full_disk
from edgealign_codegen.toolchain.cache import SEAL

_RECORD = ".edgealign-files.json"


def export_image(image: Path, folder: Path) -> Path:
    """Copies the image and its project into `folder`."""
    export_files({name: content for name, content in files_under(image.parent).items() if name != SEAL}, folder)
    return folder / image.name


def export_files(files: Mapping[str, bytes], folder: Path) -> None:
    apply_changes(changes_for(files, folder), folder)


def changes_for(files: Mapping[str, bytes], folder: Path, generated: Collection[str] = ()) -> dict[Path, bytes | None]:
    """What to write, or with None to delete, so that `files` take the place of the last export to `folder`.

    Refuses to lose a file that is the user's or was edited. A folder with no record of its last export may hold files
    that are known to be `generated`. Edits to those cannot be told, so each that changes is kept under previous/.
    """
    try:
        record, generated = dict(json.loads((folder / _RECORD).read_bytes())), ()
    except (FileNotFoundError, ValueError, TypeError):
        record = {}
    unsure = (name for name in generated if Path(name).name == name and (folder / name).is_file())
    old = {name: content for name in unsure if (content := (folder / name).read_bytes()) != files.get(name)}
    written = {**files, **{f"previous/{name}.orig": content for name, content in old.items()}}

    present = {name: (folder / name).read_bytes() for name in {*written, *record} if (folder / name).exists()}
    ours = {*old, *(name for name, content in present.items() if record.get(name) == _sha256(content))}
    for name in sorted(present.keys() & written.keys() - ours):
        if present[name] != written[name]:
            raise InputError(f"{folder / name} is your own or was edited, and would be lost. Move it, or change -o.")
    written[_RECORD] = json.dumps({name: _sha256(content) for name, content in files.items()}, indent=1).encode()
    return {folder / name: written.get(name) for name in sorted({*ours, *written})}


def apply_changes(changes: Mapping[Path, bytes | None], folder: Path) -> None:
    """Makes all the changes under `folder`, or none."""
    folder.mkdir(parents=True, exist_ok=True)
    with naming_a_full_disk(folder), tempfile.TemporaryDirectory(dir=folder) as scratch, contextlib.ExitStack() as undo:
        drafts = {path: Path(scratch, str(number)) for number, path in enumerate(changes)}
        for path, content in changes.items():
            if content is not None:
                drafts[path].write_bytes(content)
                path.parent.mkdir(parents=True, exist_ok=True)
        for path, draft in drafts.items():
            if path.exists():
                undo.callback(path.replace(draft.with_suffix(".old")).replace, path)
            if draft.exists():
                undo.callback(draft.replace(path).unlink)
        undo.pop_all()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
