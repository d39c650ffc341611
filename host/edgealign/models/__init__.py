"""The one way from a model's file to its sources."""

from edgealign_codegen import PRECISIONS

from .compiled import AnyModel, Model
from .conversion import Conversion, load, load_any
from .files import ModelFile, ModelName, resolve

__all__ = ["PRECISIONS", "AnyModel", "Conversion", "Model", "ModelFile", "ModelName", "load", "load_any", "resolve"]
