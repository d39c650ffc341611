"""Builds the core for this processor, with a model and the C that Python calls it through."""

import ctypes
import string
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from edgealign_codegen.toolchain.compiler import build_library

from ..resources import aligner_sources

ADDRESS, SIZE, WORD = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint32


@dataclass(frozen=True)
class HostLibrary:
    template: str
    """A file beside this one."""
    result: Mapping[str, str]
    """The fields of its `result`, and the C that gives each."""
    signatures: Mapping[str, tuple[type, ...]]

    @property
    def result_layout(self) -> struct.Struct:
        return struct.Struct(f"{len(self.result)}q")

    def sources(self, model_sources: Mapping[str, str]) -> dict[str, str]:
        path = Path(__file__).with_name(self.template)
        fields = {"result_fields": ", ".join(self.result), "result_values": ", ".join(self.result.values())}
        calls = string.Template(path.read_text(encoding="utf-8")).substitute(fields)
        return {**aligner_sources(), **model_sources, path.stem: calls}

    def load(self, model_sources: Mapping[str, str]) -> ctypes.CDLL:
        library = ctypes.CDLL(str(build_library(self.sources(model_sources))))
        for name, arguments in self.signatures.items():
            # Which functions there are depends on whether the model has weights or only a shape.
            if function := getattr(library, name, None):
                function.argtypes, function.restype = arguments, ctypes.c_ssize_t
        return library
