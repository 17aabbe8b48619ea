"""Builds this export as a wheel, for pip. It needs the compiler and nothing else."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path
from typing import Any

LIBRARY = "kernels.so"


def find_compiler(target: str, cuda_home: str | None) -> str:
    if target == "cpu":
        places = [os.environ.get("CXX", "g++")]
    else:
        home = cuda_home or os.environ.get("CUDA_HOME")
        from_pip = sysconfig.get_path("purelib") + "/nvidia/cu13/bin/nvcc"
        places = [f"{home}/bin/nvcc"] if home else ["nvcc", "/usr/local/cuda/bin/nvcc", from_pip]
    for place in places:
        if found := shutil.which(place):
            return found
    variable = "CXX" if target == "cpu" else "CUDA_HOME"
    raise RuntimeError(f"cannot find {places[0]}; install it, or set {variable}")


def run_together(commands: list[list[str]]) -> None:
    processes = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        for command in commands
    ]
    logs = [process.communicate()[0] for process in processes]
    for command, process, log in zip(commands, processes, logs, strict=True):
        if process.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed:\n{log}")


def build_library(
    export: Path, interface: dict[str, Any], output: Path, cuda_home: str | None = None
) -> None:
    """Compiles each source with the flags that it was judged with."""
    compiler = find_compiler(interface["target"], cuda_home)
    # Two exports of one problem may be loaded together, and must not share a symbol.
    compiling, linking = ["-fPIC", "-fno-gnu-unique"], ["-Wl,-Bsymbolic"]
    if interface["target"] == "cuda":
        compiling, linking = ["-Xcompiler=" + ",".join(compiling)], ["-Xlinker=-Bsymbolic"]
        # The nvcc of NVIDIA's wheels looks in lib64, which they do not have.
        linking.append(f"-L{Path(compiler).parent.parent}/lib")
    compiling.append(f"-I{export / 'include'}")
    with tempfile.TemporaryDirectory() as scratch:
        objects = {source: f"{scratch}/{i}.o" for i, source in enumerate(interface["sources"])}
        run_together(
            [
                [compiler, *flags, *compiling, "-c", str(export / source), "-o", objects[source]]
                for source, flags in interface["sources"].items()
            ]
        )
        run_together(
            [[compiler, "-shared", *linking, *objects.values(), "-ldl", "-o", str(output)]]
        )


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def package_files(export: Path, package: Path, interface: dict[str, Any]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch, LIBRARY)
        build_library(export, interface, library)
        paths = [*sorted(package.glob("*.*")), export / "manifest.json", library]
        return {f"{package.name}/{path.name}": path.read_bytes() for path in paths}


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    export = Path(__file__).resolve().parent.parent
    (description,) = export.glob("python/*/interface.json")
    interface = json.loads(description.read_text("utf-8"))
    files = package_files(export, description.parent, interface)
    return write_wheel(Path(wheel_directory), description.parent.name, interface["version"], files)


def write_wheel(folder: Path, package: str, version: str, files: dict[str, bytes]) -> str:
    """Returns the wheel's name in the folder."""
    name = package.lower().rstrip("_")
    tag = "py3-none-" + re.sub("[-.]", "_", sysconfig.get_platform())
    info = f"{name}-{version}.dist-info"
    # PyTorch is not named as a requirement, so that pip never replaces the user's build of it.
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Python: >=3.10\n"
    ).encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: kevo\nRoot-Is-Purelib: false\nTag: {tag}\n"
    ).encode()
    record = "".join(record_line(path, content) for path, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel = f"{name}-{version}-{tag}.whl"
    with zipfile.ZipFile(folder / wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return wheel
