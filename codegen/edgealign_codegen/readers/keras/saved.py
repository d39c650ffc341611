"""What every Keras file holds, whatever its format: a version, a config and weights."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from edgealign_codegen.errors import InputError

MOST_BYTES = 1 << 30  # Far more than any board holds.

Version = tuple[int, int]
Array = NDArray[Any]


@dataclass
class Part:
    """A layer made from a config, or a model with a part for each of its layers. An operation has neither."""

    name: str
    kind: str
    layer: Any = None
    parts: list["Part"] = field(default_factory=list)

    def leaves(self) -> list["Part"]:
        return [self] if self.layer is not None else [leaf for part in self.parts for leaf in part.leaves()]

    def has_weights(self) -> bool:
        return any(leaf.layer.weights for leaf in self.leaves())


# Pairs each variable of a model's layers with the numbers that the file has for it.
Matches = Iterator[tuple[Any, Array]]


@dataclass(frozen=True)
class Saved:
    """A file's contents. `release` is the version of the Keras that wrote it, and `numbers` counts its weights."""

    release: str
    config: Any
    numbers: int
    match: Callable[[Part], Matches]
    backend: str = "tensorflow"

    @property
    def version(self) -> Version:
        if not (found := re.match(r"(\d+)\.(\d+)", self.release)):
            raise InputError('it does not say which Keras wrote it. Save it again with model.save("NAME.keras").')
        return int(found[1]), int(found[2])


def holders(layer: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The innermost layers, which hold a layer's variables, each with the attributes that lead to it."""
    attention = ("_query_dense", "_key_dense", "_value_dense", "_output_dense")
    for names in (("forward_layer", "backward_layer"), ("layer",), ("cell",), attention):
        if hasattr(layer, names[0]):
            for name in names:
                yield from holders(getattr(layer, name), (*path, name))
            return
    yield path, layer


def paired(name: str, variables: list[Any], arrays: list[Array]) -> Matches:
    if len(variables) != len(arrays):
        raise damaged(f'layer "{name}" has {len(variables)} arrays of weights, but {len(arrays)} are stored')
    return zip(variables, arrays, strict=True)


def damaged(cause: str) -> InputError:
    return InputError(f"the file is damaged: {cause}. Copy or save it again.")


@contextlib.contextmanager
def reading(thing: str) -> Iterator[None]:
    """Blames `thing` for whatever a parser raises."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The zip, JSON, HDF5 and protobuf parsers raise many kinds on bad bytes.
        raise damaged(f"{thing} cannot be read ({reason(error)})") from None


def reason(error: BaseException) -> str:
    """The first sentence of the error that began it all."""
    while error.__context__ is not None and not error.__suppress_context__:
        error = error.__context__
    sentence = str(error).strip().partition("\n")[0].partition(". ")[0][:200].rstrip(".")
    return f"{sentence} is missing" if isinstance(error, KeyError) and " " not in sentence else sentence


def entries(config: Any) -> Iterator[dict[str, Any]]:
    """Every dict within a config, outermost first."""
    if isinstance(config, dict):
        yield config
        config = list(config.values())
    if isinstance(config, list):
        for item in config:
            yield from entries(item)
