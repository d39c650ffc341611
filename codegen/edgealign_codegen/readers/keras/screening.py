"""Refuses a model's config that names code, before Keras sees it.

Keras's own safe mode still imports and calls whatever a file names within Keras, and some of its layers read other
files or unpickle what they are given.
"""

import re
from collections.abc import Iterator
from typing import Any

from edgealign_codegen.errors import InputError

from .saved import entries

_MODULES = re.compile(
    r"builtins|keras|keras\.(src\.)?(activations|constraints|dtype_policies|initializers|layers|models|ops|regularizers"
    r"|quantizers|random|engine|mixed_precision)(\.\w+)*"
)
_FUNCTION_MODULES = re.compile(r"builtins|keras\.(src\.)?(activations|ops)(\.\w+)*")
_RUN_CODE = {"__lambda__", "Lambda", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"}
_READ_FILES = {"StringLookup", "IntegerLookup", "TextVectorization"}
_TF_ACTIVATIONS = re.compile(
    r"(relu6?|leaky_relu|[sg]?elu|silu|swish|sigmoid|tanh|softplus|softsign|(?:log_)?softmax)(?:_v2)?"
)


def screen(config: Any) -> None:
    """Refuses a config that is not plain Keras, once other names for Keras's own code are replaced in place."""
    config.pop("compile_config", None)  # How the model was trained is never loaded, so it may name the user's loss.
    for entry in entries(config):
        if str(entry.get("module")).startswith("tf_keras"):
            entry["module"] = entry["module"].removeprefix("tf_")
        for option in {"activation", "recurrent_activation"} & entry.keys():
            entry[option] = _own_activation(entry[option])
    if objection := next(objections(config), None):
        raise InputError(f"{objection} is not supported: loading it could run code. Use only stock Keras layers.")


def _own_activation(activation: Any) -> Any:
    """Keras's name for a tf.nn function. Any other activation is left as it is."""
    name = activation
    if isinstance(activation, dict):
        module, function = str(activation.get("module")), str(activation.get("config"))
        if module.partition(".")[0] == "tensorflow" or (module == "builtins" and function.endswith("_v2")):
            name = function
    return found[1] if isinstance(name, str) and (found := _TF_ACTIVATIONS.fullmatch(name)) else activation


def objections(config: Any, owner: str = "the model") -> Iterator[str]:
    """Names each part of a model's config that is not plain Keras."""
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
