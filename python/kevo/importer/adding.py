"""`kevo add FILE.py`: one problem, or else a work folder of the module's parts."""

from pathlib import Path
from typing import Any

from ..capturing.command import add_in_parts
from ..manifest import FILE
from . import TooLarge, importing
from .names import problem_name


def run(file: str, options: dict[str, Any], name: str, folder: str) -> dict[str, Any]:
    own_name = name or problem_name(Path(file).stem)
    if not Path(folder or own_name, FILE).is_file():
        try:
            return importing.run(file, options, name, folder)
        except TooLarge:
            pass
    if "dtype" in options:
        options = options | {"dtype": importing.pytorch_type(options["dtype"])}
    return add_in_parts(importing.read_source(file), options, name, folder or own_name)
