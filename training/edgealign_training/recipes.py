"""How a checkpoint stores the options of its run: as JSON with no class names, so that the classes may change."""

import ast
import json
import re
from dataclasses import MISSING, fields, is_dataclass
from typing import Any


def as_json(recipe: object) -> str:
    return json.dumps(recipe, default=lambda value: vars(value) if is_dataclass(value) else repr(value))


def matches(saved: Any, recipe: Any) -> bool:
    """Whether parsed JSON describes `recipe`. A field that was added since it was saved must have its default."""
    if is_dataclass(recipe) and isinstance(saved, dict):
        defaults = {f.name: f.default if f.default_factory is MISSING else f.default_factory() for f in fields(recipe)}
        return saved.keys() <= defaults.keys() and all(
            matches(saved[name], value) if name in saved else value == defaults[name]
            for name, value in vars(recipe).items()
        )
    if isinstance(recipe, tuple | list) and isinstance(saved, list):
        return len(saved) == len(recipe) and all(map(matches, saved, recipe))
    return bool(saved == json.loads(as_json(recipe)))


def from_version_1(text: str) -> Any:
    """What the JSON would hold for a recipe that was saved as its repr. None of the text is run."""

    def read(node: ast.expr) -> Any:
        if isinstance(node, ast.Call):
            return {keyword.arg: read(keyword.value) for keyword in node.keywords}
        return list(map(read, node.elts)) if isinstance(node, ast.Tuple | ast.List) else ast.literal_eval(node)

    return read(ast.parse(re.sub(r"teacher=(weights \w+)", r"teacher='\1'", text), mode="eval").body)
