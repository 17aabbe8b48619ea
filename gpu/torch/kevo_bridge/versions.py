"""Names the installed code that a problem's Python files run, which the problem does not hold."""

import ast
import hashlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path

import torch


def imported_names(folder: Path) -> Iterator[str]:
    """From the text, since what is loaded by now depends on what has run."""
    for file in folder.rglob("*.py"):
        try:
            tree = ast.parse(file.read_bytes())
        except SyntaxError:  # then nothing runs it
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
                yield node.module.partition(".")[0]


def version_of(name: str, folder: Path) -> str | None:
    """None for a module that is missing or is the problem's own."""
    spec = importlib.util.find_spec(name)
    if spec is None or (spec.origin and Path(spec.origin).is_relative_to(folder)):
        return None
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        files = [Path(spec.origin)] if spec.has_location and spec.origin else []
        for place in spec.submodule_search_locations or []:
            files += sorted(Path(place).rglob("*.py"))
        return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


def installed_versions(folder: Path) -> str:
    parts = [f"torch {torch.__version__}"]
    names = set(imported_names(folder)) - set(sys.stdlib_module_names) - {"torch"}
    if torch.cuda.is_initialized():
        parts.append(f"cudnn {torch.backends.cudnn.version()}")
        names.add("triton")  # behind torch.compile
    parts += [f"{name} {found}" for name in sorted(names) if (found := version_of(name, folder))]
    return ", ".join(parts)
