"""What identifies a run: its values by content, its code, and the libraries under it."""

import dataclasses
import enum
import functools
import hashlib
import importlib.metadata
import inspect
import platform
import sys
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

import reprobook
from reprobook.runs import fingerprint

#: Libraries whose versions can change a number. A chapter that brings another adds it here.
LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "torch",
    "jax",
    "transformers",
    "rdkit",
    "numba",
    "casadi",
    "optax",
    "gymnax",
    "dm-control",
    "mujoco",
    "pillow",
    "pycocotools",
    "scikit-image",
    "av",
    "bm25s",
    "gymnasium",
    "hypothesis",
    "python-hcl2",
    "simpy",
    "tree-sitter",
    *(f"tree-sitter-{name}" for name in ("c", "go", "java", "javascript", "python", "rust")),
)


class UnkeyableError(Exception):
    """A value has no lasting identity, so what is computed from it is never stored."""


@functools.cache
def libraries() -> dict[str, str]:
    """The versions of Python and of the installed numerical libraries."""
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        try:
            versions[name] = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            continue
    return versions


@functools.cache
def loaded_code(module: str) -> str:
    """A module's fingerprint when this process first asked for it."""
    return fingerprint.code(module)


def _name(definition: Any) -> dict[str, str]:
    """The identity of a function or class that a computing module defines and still holds."""
    module, name = definition.__module__ or "", definition.__qualname__
    held = getattr(sys.modules.get(module), name, None)
    if not module.startswith(fingerprint.COMPUTING) or held is not definition:
        raise UnkeyableError(f"{name} is not a module-level definition in a paper's package")
    for file in fingerprint.files(module):
        if reprobook._IMPORTED_AT < file.stat().st_mtime <= time.time():
            raise UnkeyableError(f"{file.name} has changed since this process started")
    return {"name": f"{module}:{name}", "code": loaded_code(module)}


def describe(value: Any) -> Any:
    """A value as JSON that differs whenever its behaviour could.

    Anything defined in a notebook cell has no such description, so it is always recomputed.
    """
    if isinstance(value, enum.Enum):
        return {"type": _name(type(value)), "member": value.name}
    if isinstance(value, np.generic):
        return describe(value.item())
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) in (tuple, list, range):
        return [describe(item) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"items": [[key, describe(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        content = hashlib.sha256(value.tobytes()).hexdigest()
        return {"array": content, "dtype": str(value.dtype), "shape": list(value.shape)}
    if isinstance(value, functools.partial):
        return {"partial": describe([value.func, value.args, value.keywords])}
    if inspect.isfunction(value) or inspect.isclass(value):
        return _name(value)
    if dataclasses.is_dataclass(value):
        fields = {f.name: describe(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {"type": _name(type(value)), "fields": fields}
    raise UnkeyableError(f"a {type(value).__name__} cannot be part of a run's key")


def without_code(description: Any) -> Any:
    """A description's values alone, which stay as they are when code is rearranged."""
    if isinstance(description, list):
        return [without_code(item) for item in description]
    if not isinstance(description, dict):
        return description
    if set(description) == {"name", "code"}:
        return description["name"]
    return {key: without_code(item) for key, item in description.items()}
