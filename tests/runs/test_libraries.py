"""A run's key names every library that the papers' code computes with."""

import ast
import importlib.metadata
import sys

from reprobook import paths
from reprobook.runs import keys

#: These load, store, draw or carry values, and compute no run's numbers.
INERT = {
    *("lark", "lazy_loader", "matplotlib", "onnx", "openai", "pooch", "psutil", "pyarrow"),
    *("reprobook", "safetensors", "typer"),
}


def _imported(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and not node.level:
        return [node.module]
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "inputs.require":
        return [first.value for first in node.args[:1] if isinstance(first, ast.Constant)]
    return []


def test_every_library_that_a_paper_imports_is_in_the_key():
    files = [file for top in ("papers", "blocks") for file in (paths.PACKAGE / top).rglob("*.py")]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    modules = {name.partition(".")[0] for node in nodes for name in _imported(node)}
    keyed = {
        module
        for module, providers in importlib.metadata.packages_distributions().items()
        if any(name.lower().replace("_", "-") in keys.LIBRARIES for name in providers)
    }
    assert {"torch", "tree_sitter"} <= modules
    assert modules - keyed - INERT - sys.stdlib_module_names == set()
