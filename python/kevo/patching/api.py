"""kevo.patch"""

import warnings
from collections.abc import Sequence
from pathlib import Path

import torch

from .choosing import choose
from .patched import Patch


def patch(
    model: torch.nn.Module,
    work: str | Path,
    *,
    compile: bool | str = False,
    regions: str | Sequence[str] | None = None,
) -> torch.nn.Module:
    """Makes the model use the present champions of a work folder, and returns it.

    `compile` is True or a mode of torch.compile, to have Inductor compile the rest of the model.
    `regions` is "all" or a list of names, in place of those that kevo finds worth using."""
    choice = choose(work, regions)
    if not choice.regions:
        cause = "is worth using; see `kevo compare`" if choice.champions else "exists yet"
        warnings.warn(f"no champion of {work} {cause}", stacklevel=2)
    Patch(model, choice.manifest, choice.replacements(), compile).install()
    return model
