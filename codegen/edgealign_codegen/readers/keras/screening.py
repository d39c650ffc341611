"""Refuses a .keras file that names code, before Keras sees it.

Keras's own safe mode still imports and calls whatever a file names within Keras, and some of its layers read other
files or unpickle what they are given.
"""

import re
from collections.abc import Iterator
from typing import Any

_MODULES = re.compile(
    r"builtins|keras|keras\.(src\.)?(activations|constraints|dtype_policies|initializers|layers|models|ops|regularizers"
    r"|quantizers|random)(\.\w+)*"
)
_FUNCTION_MODULES = re.compile(r"builtins|keras\.(src\.)?(activations|ops)(\.\w+)*")
_RUN_CODE = {"__lambda__", "Lambda", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"}
_READ_FILES = {"StringLookup", "IntegerLookup", "TextVectorization"}


def objections(config: Any, owner: str = "the model") -> Iterator[str]:
    """Names each part of a model's config.json that is not plain Keras."""
    if isinstance(config, list):
        for item in config:
            yield from objections(item, owner)
    if not isinstance(config, dict):
        return
    kind, module, settings = config.get("class_name"), config.get("module"), config.get("config")
    if isinstance(settings, dict) and "trainable" in settings:
        owner = f'layer "{settings.get("name")}"'
    allowed = _FUNCTION_MODULES if kind == "function" else _MODULES
    if str(kind) in _RUN_CODE | _READ_FILES:
        yield f"{owner} ({kind})"
    elif module is not None and not (allowed.fullmatch(str(module)) and str(kind).isidentifier()):
        yield f"{owner} ({module}.{settings if kind == 'function' else kind})"
    yield from objections(list(config.values()), owner)
