"""One import of a benchmark's problem, from the request to the folder."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..importer import Refusal
from ..importer.destination import Options
from ..importer.importing import write_folder
from ..importer.names import problem_name
from ..importer.source import Source
from .definitions import Definition, read_definition
from .tasks import Task, read_task

if TYPE_CHECKING:
    from ..importer.conversion import Conversion


def convert(read: Definition | Task, name: str, options: Options) -> Conversion:
    from . import from_definition, from_task, rendering  # loading PyTorch takes seconds

    if isinstance(read, Task):
        operation = from_task.operation_of(read, options.values())
    else:
        operation = from_definition.operation_of(read, options.values())
    return rendering.conversion_of(operation, name, options)


def run(file: str, options: dict[str, Any], name: str, folder: str) -> dict[str, Any]:
    if options.keys() & {"dtype", "memory_gib", "dynamic", "cases"}:
        raise Refusal(
            "--dtype, --memory, --dynamic and --case are for a PyTorch file; "
            "change sizes with --set"
        )
    path = Path(file).resolve()
    read = read_task(path) if path.name == "task.yml" else read_definition(path)
    # All that was read, so that a change to any file is noticed.
    source = Source(str(path), json.dumps(asdict(read)))
    return write_folder(
        source,
        options,
        name,
        folder,
        default_name=problem_name(read.name),
        convert=lambda _, name, chosen: convert(read, name, chosen),
    )
