"""Asks kevo for a work folder's present champions, and builds their operators."""

import fcntl
import hashlib
import json
import math
import os
import runpy
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._programs import PROGRAMS, environment
from ..manifest import FILE, Manifest

EXPORTS, BUILT = "kernels", "built"  # in the work folder


@dataclass
class Champion:
    kernels: list[str]  # its id, and those of its case champions
    beats_baseline: bool
    export: Path


def ask_kevo(*words: str | Path) -> Any:
    own = os.environ.get("KEVO_PROGRAM") or shutil.which("kevo", path=PROGRAMS)
    program = own or shutil.which("kevo")
    if program is None:
        raise RuntimeError(
            "cannot find the program kevo; put it on PATH, or name it in KEVO_PROGRAM"
        )
    command = [program, *words, "--json"]
    done = subprocess.run(command, capture_output=True, env=environment(), encoding="utf-8")
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip() or f"kevo {words[0]} failed")
    return json.loads(done.stdout)


@contextmanager
def locked(work: Path) -> Iterator[None]:
    """Every process of a distributed job may patch its model at once."""
    with open(work / FILE, "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def times_ms(problems: list[Any]) -> dict[str, float]:
    """Of each problem in kevo's status: its champion's, or else its baseline's."""
    return {
        each["problem"]: each["best"]["time_ms"]
        if each["best"]
        else each["baseline_ms"] or math.inf
        for each in problems
    }


def export_champions(work: Path, manifest: Manifest, problems: list[Any]) -> dict[str, Champion]:
    """By problem. An earlier export is never trusted, since its kernel may have been withdrawn."""
    standing = {each["problem"] for each in problems if each["best"]}
    parts = [part.problem for region in manifest.regions for part in region.parts()]
    names = [name for name in parts if name in standing]
    if not names:
        return {}
    folder = work / EXPORTS if len(names) > 1 else work / EXPORTS / names[0]
    champions = {}
    # By folder, so that kevo refuses a champion of another problem that has the same name.
    for best in ask_kevo("export", *(work / n for n in names), "-o", folder, "--format", "torch"):
        own = [case["champion"]["id"] for case in best["cases"] if case["champion"]]
        champions[best["problem"]] = Champion(
            [best["id"], *own], best["advice"] != "keep_baseline", Path(best["folder"])
        )
    return champions


def builder_of(export: Path) -> dict[str, Any]:
    return runpy.run_path(str(export / "python/kevo_build.py"))


def build_operator(work: Path, export: Path, builder: dict[str, Any]) -> Path:
    """Returns the folder of a Python package, whose name stands for its sources."""
    hashes = json.loads((export / ".kevo-export.json").read_text("utf-8"))
    del hashes["manifest.json"]  # its figures change with each confirmation
    digest = hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()[:12]
    (description,) = export.glob("python/*/interface.json")
    package = work / BUILT / f"{description.parent.name}_{digest}"
    if not package.is_dir():
        package.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=package.parent) as scratch:
            draft = Path(shutil.copytree(description.parent, Path(scratch, "package")))
            shutil.copy(export / "manifest.json", draft)
            interface = json.loads(description.read_text("utf-8"))
            builder["build_library"](export, interface, draft / builder["LIBRARY"])
            draft.rename(package)
    return package


def build_operators(
    work: Path, champions: dict[str, Champion], problems: Sequence[str]
) -> dict[str, Path]:
    """For those of the problems that have a champion."""
    exports = {name: champions[name].export for name in problems if name in champions}
    builders = [builder_of(export) for export in exports.values()]
    with ThreadPoolExecutor(4) as threads:
        built = threads.map(build_operator, [work] * len(exports), exports.values(), builders)
        return dict(zip(exports, built, strict=True))
