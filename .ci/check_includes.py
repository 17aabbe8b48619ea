"""Checks that each part of kevo includes only the parts that it may use.

It also finds repeated includes, and unused aliases and using-declarations. clang-tidy looks for
those only in a unit's main file, which in a unity build is none of ours.

usage: check_includes.py ROOT
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Besides itself. Tests may use anything, and nothing may use them.
MAY_USE = {
    "util": (),
    "evo": ("util/",),
    "store": ("util/", "evo/"),
    "gpu": ("util/", "evo/"),
    "daemon": ("util/", "evo/", "store/", "gpu/contract/", "gpu/protocol/"),
    "cli": (
        "util/",
        "daemon/protocol/",
        "evo/evidence/",
        "evo/types/",
        "evo/problem/parse_problem.hpp",
        "evo/problem/problem_files.hpp",
        "evo/problem/problem_folder.hpp",
        "evo/settings/setting.hpp",
    ),
}
SOURCE_SUFFIXES = {".cpp", ".hpp", ".h", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
RAW_STRING = re.compile(r'R"(\w*)\(.*?\)\1"', re.DOTALL)
ALIAS = re.compile(r"\s*(?:using [\w:]+::(\w+);|namespace (\w+) =)")


def path_from_root(root: Path, source: Path, included: str) -> str:
    """Looks beside the source first, as the compiler does."""
    beside = source.parent / included
    return os.path.relpath(beside if beside.exists() else root / included, root)


def is_allowed(part: str, path: str) -> bool:
    owner = path.split("/")[0]
    is_ours = owner in MAY_USE or owner == "tests"
    return not is_ours or owner == part or path.startswith(MAY_USE[part])


def redundant_lines(root: Path, source: Path) -> Iterator[str]:
    text = RAW_STRING.sub(lambda found: "\n" * found[0].count("\n"), source.read_text("utf-8"))
    included = set()
    for number, line in enumerate(text.splitlines(), start=1):
        place = f"{source.relative_to(root)}:{number}"
        if match := INCLUDE.match(line):
            if match[1] in included:
                yield f"{place}: {match[1]} is included twice"
            included.add(match[1])
        elif match := ALIAS.match(line):
            name = match[1] or match[2]
            is_constructor = f"{name}::{name};" in line
            if not is_constructor and not re.search(rf"(?<!::)\b{name}\b", text.replace(line, "")):
                yield f"{place}: {name} is never used"


def violations(root: Path) -> Iterator[str]:
    for part in (*MAY_USE, "tests"):
        for source in sorted((root / part).rglob("*.cpp")):
            yield from redundant_lines(root, source)
    for part in MAY_USE:
        sources = [path for path in (root / part).rglob("*") if path.suffix in SOURCE_SUFFIXES]
        if not sources:
            yield f"{part}/ has no sources; is {root} the project's root?"
        for source in sorted(sources):
            for number, line in enumerate(source.read_text("utf-8").splitlines(), start=1):
                match = INCLUDE.match(line)
                if match and not is_allowed(part, path_from_root(root, source, match[1])):
                    yield f"{source.relative_to(root)}:{number}: {part} may not use {match[1]}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit("\n".join(violations(Path(sys.argv[1]))) or 0)
