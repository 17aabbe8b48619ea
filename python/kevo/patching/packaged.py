"""The functions of a wheel, which has its own copy of the work folder."""

import json
from pathlib import Path

import torch

from ..manifest import Manifest
from .patched import Patch
from .replacement import Replacement

WORK = Path(__file__).parents[1] / "work"
PACKAGES = "packages.json"  # by problem, the folder of its built export


def patch(model: torch.nn.Module, *, compile: bool | str = False) -> torch.nn.Module:
    """Makes the model use this package's kernels, and returns it.

    `compile` is True or a mode of torch.compile, to have Inductor compile the rest of the model."""
    manifest = Manifest.load(WORK)
    folders = json.loads((WORK / PACKAGES).read_text("utf-8"))
    packages = {problem: WORK / folder for problem, folder in folders.items()}
    replacements = [Replacement(region, WORK, packages) for region in manifest.regions]
    Patch(model, manifest, replacements, compile).install()
    return model
