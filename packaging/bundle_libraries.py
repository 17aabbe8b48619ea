"""Turns a wheel that was built in a conda environment into one that runs without it.

auditwheel cannot: it leaves libstdc++ to the system, and these libraries need a newer one.

usage: bundle_libraries.py WHEEL ENVIRONMENT OUTPUT_FOLDER
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

GLIBC = (2, 28)
MAX_BYTES = 30 << 20
FROM_THE_SYSTEM = re.compile(r"(libc|libm|libdl|librt|libpthread|libresolv|libcuda|ld-linux.*)\.so")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_libraries(programs: list[Path], environment: Path) -> set[str]:
    names: set[str] = set()
    unread = list(programs)
    while unread:
        for name in run("patchelf", "--print-needed", unread.pop()).split():
            if name not in names and not FROM_THE_SYSTEM.match(name):
                names.add(name)
                unread.append(environment / "lib" / name)
    return names


def make_portable(binary: Path, environment: Path) -> None:
    run("x86_64-conda-linux-gnu-strip", binary)
    # RPATH, which wins over the older libraries that a user's LD_LIBRARY_PATH may hold.
    run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", binary)
    # OpenSSL and Kerberos load settings and plug-ins from the folder they were installed in. On
    # another machine, anyone might own a folder of that name.
    folder = bytes(environment)
    binary.write_bytes(binary.read_bytes().replace(folder, b"/dev/null".ljust(len(folder), b"/")))

    versions = run("x86_64-conda-linux-gnu-readelf", "--version-info", binary)
    for major, minor in re.findall(r"Name: GLIBC_(\d+)\.(\d+)", versions):
        if (int(major), int(minor)) > GLIBC:
            sys.exit(f"{binary.name} needs glibc {major}.{minor}")


def copy_licences(libraries: set[str], environment: Path, folder: Path) -> None:
    """Of each package that gave a library, or headers with code."""
    files = {str((environment / "lib" / name).resolve()) for name in libraries}
    for record in environment.glob("conda-meta/*.json"):
        package = json.loads(record.read_text("utf-8"))
        is_bundled = files & {str(environment / file) for file in package["files"]}
        if is_bundled or package["name"] == "nlohmann_json":
            target = folder / f"{package['name']}-{package['version']}"
            texts = Path(package["extracted_package_dir"], "info/licenses")
            if texts.is_dir():
                shutil.copytree(texts, target)
            target.mkdir(parents=True, exist_ok=True)
            (target / "SPDX").write_text(package["license"] + "\n", "utf-8")


def bundle(wheel: Path, environment: Path, output: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        run("wheel", "unpack", "--dest", scratch, wheel)
        (root,) = Path(scratch).iterdir()
        programs = sorted(root.glob("kevo/bin/*"))
        libraries = needed_libraries(programs, environment)
        copies = [Path(shutil.copy(environment / "lib" / n, root / "kevo/lib")) for n in libraries]
        for binary in programs + copies:
            make_portable(binary, environment)
        (metadata,) = root.glob("*.dist-info")
        copy_licences(libraries, environment, metadata / "licenses")

        tags = metadata / "WHEEL"
        platform = f"-manylinux_{GLIBC[0]}_{GLIBC[1]}_"
        tags.write_text(tags.read_text("utf-8").replace("-linux_", platform), "utf-8")
        output.mkdir(parents=True)
        run("wheel", "pack", "--dest-dir", output, root)
    (packed,) = output.iterdir()
    return packed


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    result = bundle(*(Path(argument).resolve() for argument in sys.argv[1:]))
    print(f"{result}: {result.stat().st_size / 2**20:.1f} MiB")
    if result.stat().st_size > MAX_BYTES:
        sys.exit(f"The wheel must stay under {MAX_BYTES >> 20} MiB.")
