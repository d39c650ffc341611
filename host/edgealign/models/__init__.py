"""Finds a Keras model and turns it into C, once."""

import hashlib
import json
import os
import pickle
import zipfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import edgealign_codegen
from edgealign_codegen.toolchain.cache import cached_folder, folder_digest

from ..engine.families import INPUT_NAMES, Dotplot, Family, Image, family_of
from ..errors import InputError
from ..resources import ASSETS

if TYPE_CHECKING:
    from edgealign_codegen.ir import Graph

PRECISIONS = ("int8", "float32")

_GENERATORS = ("__init__.py", "calibration.py", "../engine/families.py")
_FACTS, _GRAPH = "facts.json", "graph.pickle"
_TRACED = {"EA_MODEL_AFTER_LAYER": "ea_after_layer"}  # core/server/ea_calls.c defines it.

ModelName = str | os.PathLike[str]


@dataclass(frozen=True)
class AnyModel:
    """A model as C."""

    path: Path
    name: str
    """As the user gave it."""
    precision: str
    sources: dict[str, str]
    hash: int
    exact: bool
    """Proved to give the outputs that Keras gives in float32."""
    output_scale: float
    macs: int
    options: tuple[str, ...]
    """What else a command needs to make the same C."""
    pickled_graph: bytes = field(repr=False)
    """Left packed, since aligning needs neither it nor NumPy."""

    @property
    def graph(self) -> "Graph":
        graph: Graph = pickle.loads(self.pickled_graph)
        return graph


@dataclass(frozen=True)
class Model(AnyModel):
    """An aligner's."""

    family: Family


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted((ASSETS / "models").glob("*.keras"))}


def resolve(name: ModelName) -> Path:
    path = shipped().get(name, Path(name)) if isinstance(name, str) else Path(name)
    if not path.is_file():
        raise InputError(f"{name}: no such model. Give a .keras file, or one of: {', '.join(shipped())}.")
    return path


def load(name: ModelName, precision: str = "int8") -> Model:
    """An aligner's model. TensorFlow is imported only the first time that a model is seen."""

    def generate(keras_model: Any) -> tuple["Graph", dict[str, Any]]:
        graph, family = convert(keras_model, precision), family_of(keras_model)
        return graph, {"sources": c_of(graph, family), "family": asdict(family)}

    facts = _facts(name, precision, [], generate)
    family = facts.pop("family")
    return Model(**facts, options=(), family=Image(**family) if "window" in family else Dotplot(**family))


def load_any(
    name: ModelName,
    precision: str | None = None,
    calibration: Path | None = None,
    steps: int | None = None,
    inputs: Path | None = None,
) -> AnyModel:
    """`calibration` is a .npy file of inputs, and `steps` their length if the model leaves that open.

    The precision is int8 for an aligner's model or with a calibration, and otherwise float32.
    `inputs`, another such file, stands in for whichever of the two is needed and not given.
    """
    if _aligns(name):
        if calibration or steps:
            raise InputError(
                f"{name}: an aligner's model has a fixed input, and is calibrated on simulated reads. "
                "Leave out --calibration and --steps."
            )
        return load(name, precision or "int8")
    chosen = precision or ("int8" if calibration else "float32")
    if calibration and chosen == "float32":
        raise InputError("--calibration is for int8. Drop it, or --precision float32.")

    if chosen == "int8":
        calibration = calibration or inputs
    if not steps and (sample := calibration or inputs):
        steps = _open_length(name, sample)

    def generate(keras_model: Any) -> tuple["Graph", dict[str, Any]]:
        from edgealign_codegen.convert import NeedsCalibrationError
        from edgealign_codegen.convert import convert as convert_keras
        from edgealign_codegen.readers.keras.loading import load_array

        try:
            graph = convert_keras(keras_model, chosen, calibration=calibration and load_array(calibration), steps=steps)
        except NeedsCalibrationError:
            raise InputError("int8 needs typical inputs. Give --calibration X.npy, or --precision float32.") from None
        return graph, {"sources": traced_c_of(graph)}

    key = ["any", str(steps)]
    if calibration:
        with calibration.open("rb") as file:
            key.append(hashlib.file_digest(file, "sha256").hexdigest())
    given = {"--calibration": calibration, "--steps": steps}
    options = tuple(str(word) for option in given.items() if option[1] for word in option)
    return AnyModel(**_facts(name, chosen, key, generate), options=options)


def _aligns(name: ModelName) -> bool:
    """Whether the model's input has an aligner's name, without importing TensorFlow."""
    return any(config.get("name") in INPUT_NAMES for config in _input_configs(name))


def _open_length(name: ModelName, sample: Path) -> int | None:
    """That of the inputs in `sample`, if the model leaves it open."""
    from edgealign_codegen.readers.keras.loading import load_array

    is_open = any(str(config.get("batch_shape")).startswith("[None, None") for config in _input_configs(name))
    shape: tuple[int, ...] = load_array(sample).shape
    return shape[1] if is_open and len(shape) > 1 else None


def _input_configs(name: ModelName) -> list[dict[str, Any]]:
    """The settings of the model's Input layers. A damaged file has none; loading it will say what is wrong."""
    path = resolve(name)
    try:
        with zipfile.ZipFile(path) as archive:
            layers = json.loads(archive.read("config.json"))["config"]["layers"]
        return [dict(layer["config"]) for layer in layers if layer["class_name"] == "InputLayer"]
    except Exception:  # Whatever the zip and JSON code raise.
        return []


def convert(keras_model: Any, precision: str) -> "Graph":
    from edgealign_codegen.convert import convert as convert_keras

    from .calibration import typical_inputs

    family = family_of(keras_model)
    graph = convert_keras(keras_model, precision, binary_input=True, calibration=typical_inputs(family))
    return replace(graph, sliding=isinstance(family, Image))


def c_of(graph: "Graph", family: Family) -> dict[str, str]:
    from edgealign_codegen.c.backend import emit_c

    return emit_c(graph, "ea_model", family.defines)


def traced_c_of(graph: "Graph") -> dict[str, str]:
    """For firmware that can show the host each layer's output."""
    from edgealign_codegen.c.backend import emit_c

    return emit_c(graph, "ea_model", _TRACED)


def _facts(
    name: ModelName, precision: str, key: list[str], generate: Callable[[Any], tuple["Graph", dict[str, Any]]]
) -> dict[str, Any]:
    """Cached. `generate` takes the Keras model, and `key` is what else it depends on."""
    if precision not in PRECISIONS:
        raise InputError(f"precision {precision!r} is not one of: {', '.join(PRECISIONS)}.")
    path = resolve(name)

    def fill(folder: Path) -> None:
        from edgealign_codegen.readers.keras.loading import load_keras

        keras_model = load_keras(path)
        try:
            graph, facts = generate(keras_model)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        facts |= {"hash": graph.hash, "exact": graph.exact, "output_scale": graph.output_scale}
        facts["macs"] = sum(op.macs for op in graph.ops)
        (folder / _FACTS).write_text(json.dumps(facts), encoding="utf-8")
        (folder / _GRAPH).write_bytes(pickle.dumps(graph))

    # The accelerator plays no part, and is laid out differently once installed.
    generator: list[str | bytes] = [folder_digest(Path(edgealign_codegen.__file__).parent, "accelerator")]
    generator += [(Path(__file__).parent / module).read_bytes() for module in _GENERATORS]
    folder = cached_folder("models", [path.read_bytes(), precision, *key, *generator], fill)
    facts: dict[str, Any] = json.loads((folder / _FACTS).read_text(encoding="utf-8"))
    known = {"path": path, "name": os.fspath(name), "precision": precision}
    return facts | known | {"pickled_graph": (folder / _GRAPH).read_bytes()}
