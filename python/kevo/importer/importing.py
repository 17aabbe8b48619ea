"""One import, from the request to the folder."""

import re
import sys
import tokenize
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import Refusal
from .destination import Destination, Options
from .names import RESERVED, problem_name
from .source import Source

if TYPE_CHECKING:
    from .conversion import Conversion

MAX_FILE_BYTES = 1 << 20  # of any text file in a problem
TYPE_SPELLINGS = {
    "bfloat16": ("bf16",),
    "float16": ("f16", "fp16", "half"),
    "float32": ("f32", "fp32", "float"),
    "float64": ("f64", "fp64", "double"),
}


def read_source(file: str) -> Source:
    if Path(file).stat().st_size > MAX_FILE_BYTES:
        raise Refusal("it is over the limit of 1 MiB; load large values from a data file")
    try:
        with tokenize.open(file) as opened:
            return Source(str(Path(file).resolve()), opened.read())
    except (SyntaxError, UnicodeError):
        raise Refusal("it is not UTF-8 text; save it as UTF-8") from None


def require_pytorch() -> None:
    try:
        import torch  # noqa: F401
    except ImportError as error:
        raise Refusal(
            f"{sys.executable} cannot load PyTorch ({error}). Install it with `pip install torch`, "
            "or name a Python that has it as `python` under [judge] in kevo.toml"
        ) from None


def require_usable(name: str) -> None:
    is_name = re.fullmatch("[A-Za-z]([_-]?[A-Za-z0-9])*_?", name)
    if not is_name or len(name) > 64 or name in RESERVED.split():
        raise Refusal(
            f"'{name}' cannot name a problem; use up to 64 letters, digits, '_' and '-', a letter "
            "first, and no C++ keyword"
        )


def pytorch_type(spelling: str) -> str:
    for name, others in TYPE_SPELLINGS.items():
        if spelling.lower().removeprefix("torch.") in (name, *others):
            return name
    raise Refusal(f"--dtype takes one of {', '.join(TYPE_SPELLINGS)}, not '{spelling}'")


def convert_module(source: Source, name: str, options: Options) -> "Conversion":
    from .conversion import convert  # loading PyTorch takes seconds

    sys.path.insert(0, str(Path(source.path).parent))
    return convert(source, name, options)


def run(file: str, options: dict[str, Any], name: str, folder: str) -> dict[str, Any]:
    source, default_name = read_source(file), problem_name(Path(file).stem)
    return write_folder(source, options, name, folder, default_name, convert_module)


def write_folder(
    source: Source,
    options: dict[str, Any],
    name: str,
    folder: str,
    default_name: str,
    convert: Callable[[Source, str, Options], "Conversion"],
) -> dict[str, Any]:
    default_name = name or default_name
    require_usable(default_name)
    destination = Destination(Path(folder or default_name), source)
    name = name or destination.origin.get("name", default_name)
    if "dtype" in options:
        options = options | {"dtype": pytorch_type(options["dtype"])}
    chosen = destination.options(options)
    is_current = destination.is_current(name, chosen)
    if not is_current:
        require_pytorch()
        made = convert(source, name, chosen)
        facts = {
            "name": name,
            "options": asdict(chosen),
            "siblings": made.siblings,
            "summary": made.summary,
        }
        destination.write(made.files, made.binding, facts)
    return {
        "problem": name,
        "folder": str(destination.folder),
        "target": chosen.target,
        "written": not is_current,
        "edited": destination.edited(),
        **destination.origin["summary"],
    }
