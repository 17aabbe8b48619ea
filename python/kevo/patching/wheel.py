"""`kevo wheel`: a patch, with its kernels built, as a package that needs only PyTorch."""

import dataclasses
import hashlib
import json
import keyword
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from ..importer import Refusal
from ..manifest import FILE
from .champions import builder_of
from .choosing import Choice, choose
from .packaged import PACKAGES, WORK

KEVO = Path(__file__).parents[1]
RUNTIME = (
    "__init__",
    "caches",
    "fusing",
    "orders",
    "packaged",
    "passes",
    "patched",
    "replacement",
    "replaying",
    "rewriting",
)
FRONT = '''"""Kernels that kevo found for a model. `patch(model)` makes it use them."""

from .patching.packaged import patch
from .patching.patched import counts, unpatch
from .patching.replaying import CUDAGraph

__all__ = ["CUDAGraph", "counts", "patch", "unpatch"]
'''


def files_of(choice: Choice) -> dict[str, bytes]:
    """By their paths inside the package."""
    code = [KEVO / "manifest.py", *sorted(KEVO.glob("graphs/*.py"))]
    code += [KEVO / "patching" / f"{name}.py" for name in RUNTIME]
    files = {str(path.relative_to(KEVO)): path.read_bytes() for path in code}
    files["__init__.py"] = FRONT.encode()

    # The origin may be a path on the machine that captured the model.
    manifest = dataclasses.replace(choice.manifest, regions=choice.regions, origin={}, written={})
    folders = {problem: package.name for problem, package in choice.packages.items()}
    work = {FILE: json.dumps(manifest.as_json()).encode(), PACKAGES: json.dumps(folders).encode()}
    for problem in (part.problem for region in choice.regions for part in region.parts()):
        package = choice.packages.get(problem)
        paths = sorted(package.glob("*.*")) if package else [choice.work / problem / "reference.py"]
        work |= {f"{path.parent.name}/{path.name}": path.read_bytes() for path in paths}
    return files | {f"{WORK.name}/{path}": content for path, content in work.items()}


def run(work: str, folder: str, name: str, regions: str | list[str] | None) -> dict[str, Any]:
    try:
        choice = choose(work, regions)
    except (ValueError, RuntimeError) as error:
        raise Refusal(str(error)) from None
    if not choice.regions:
        raise Refusal(f"{work} has no champion that is worth using; see `kevo compare`")
    name = name or "kevo_" + re.sub("[^a-z0-9]+", "_", choice.manifest.model.lower()).strip("_")
    if not re.fullmatch("[a-z]([a-z0-9_]*[a-z0-9])?", name) or keyword.iskeyword(name):
        raise Refusal(f"'{name}' cannot name a package; use lower-case letters, digits and _")

    files = {f"{name}/{path}": content for path, content in files_of(choice).items()}
    version = "0+k" + hashlib.sha256(b"".join(files.values())).hexdigest()[:16]
    write_wheel = builder_of(next(iter(choice.champions.values())).export)["write_wheel"]
    os.makedirs(folder, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        wheel = write_wheel(Path(scratch), name, version, files)
        if not Path(folder, wheel).exists():  # its name stands for its content
            Path(scratch, wheel).rename(Path(folder, wheel))
    kept = [region.forward.problem for region in choice.regions]
    return {"file": os.path.join(folder, wheel), "package": name, "regions": kept}
