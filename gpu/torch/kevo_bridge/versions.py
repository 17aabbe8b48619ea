"""Names the installed code that a problem's Python files run, which the problem does not hold."""

import ast
import contextlib
import functools
import hashlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch


def imported_names(files: Iterable[Path]) -> Iterator[str]:
    """From the text, since what is loaded by now depends on what has run."""
    for file in files:
        try:
            tree = ast.parse(file.read_bytes())
        except SyntaxError:  # then nothing runs it
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
                yield node.module.partition(".")[0]


@functools.cache
def version_of(name: str, folder: Path) -> str | None:
    """None for a module that is missing or is the problem's own."""
    spec = importlib.util.find_spec(name)
    if spec is None or (spec.origin and Path(spec.origin).is_relative_to(folder)):
        return None
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(name)
    # As flashinfer comes in flashinfer-python.
    if len(holders := set(importlib.metadata.packages_distributions().get(name, []))) == 1:
        return importlib.metadata.version(holders.pop())
    files = [Path(spec.origin)] if spec.has_location and spec.origin else []
    for place in spec.submodule_search_locations or []:
        files += sorted(Path(place).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


def library_versions(files: Iterable[Path], folder: Path, more: Iterable[str] = ()) -> list[str]:
    """Of what the files import, besides Python's own modules and PyTorch."""
    names = {*imported_names(files), *more} - set(sys.stdlib_module_names) - {"torch"}
    return [f"{name} {found}" for name in sorted(names) if (found := version_of(name, folder))]


def installed_versions(folder: Path, left_out: Iterable[str] = ()) -> str:
    files = set(folder.rglob("*.py")) - {folder / name for name in left_out}
    parts = [f"torch {torch.__version__}"]
    if not torch.cuda.is_initialized():
        return ", ".join(parts + library_versions(files, folder))
    parts.append(f"cudnn {torch.backends.cudnn.version()}")
    return ", ".join(parts + library_versions(files, folder, ["triton"]))  # behind torch.compile
