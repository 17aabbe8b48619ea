"""The files of a captured problem, and the work folder that holds them."""

import contextlib
from pathlib import Path

import torch

from ..graphs.operations import CONVOLUTIONS, PRODUCTS, RECURRENCES
from ..importer import Refusal, rendering, snippets
from ..importer.data_files import as_data_file
from ..importer.destination import digest, digest_of_file
from ..importer.expressions import as_written
from ..importer.signature import TYPES, Signature, Table, least_precision
from ..manifest import FILE, Manifest, Tensor
from .draft import Draft, dense_strides

BASELINE = '''"""The time to beat: the same operations in PyTorch."""

from reference import reference

baseline = reference
'''

INPUTS = '''"""The rules that generated inputs keep."""

import torch
{snippets}

def inputs({parameters}):
    return {{{values}}}
'''


def table_of(tensor: Tensor) -> Table:
    table: Table = {"name": tensor.name, "type": TYPES[getattr(torch, tensor.dtype)]}
    table["shape"] = list(map(as_written, tensor.shape))
    if tensor.strides != dense_strides(tensor.shape):
        table["strides"] = list(map(as_written, tensor.strides))
    return table | ({"constant": True} if tensor.constant else {})


def inputs_py(draft: Draft) -> dict[str, bytes]:
    """Naming an integer input says that any values in its range are valid, in any order."""
    values = {name: f"made_positive({name})" for name in draft.positive}
    values |= {x.name: x.name for x in draft.inputs if x.name in draft.limits}
    text = INPUTS.format(
        snippets=rendering.sources_of([snippets.made_positive] if draft.positive else []),
        parameters=", ".join(values),
        values=rendering.dict_entries(values),
    )
    return {"inputs.py": text.encode()} if values else {}


def precision_of(draft: Draft, target: str) -> str:
    def has(operations: set[str]) -> bool:
        return any(f"aten.{name}" in line for name in operations for line in draft.statements)

    types = {getattr(torch, tensor.dtype) for tensor in draft.inputs + draft.outputs}
    casts = [line.rpartition(".to(torch.")[2].rstrip(")") for line in draft.statements]
    types |= {getattr(torch, name) for name in casts if name.isidentifier()}
    return least_precision(types, target, has(CONVOLUTIONS | RECURRENCES), has(PRODUCTS))


def files_of(
    draft: Draft, heading: Table, weights: set[str], compile: bool, data: bool
) -> dict[str, bytes]:
    """`heading` has the name, the description and the target. `weights` are inputs' names.
    Masks are written even without `data`, since they decide how much work a kernel has."""
    signature = Signature(
        inputs=[table_of(x) | draft.limits.get(x.name, {}) for x in draft.inputs],
        outputs=list(map(table_of, draft.outputs)),
        dims={name: {"min": dim.low, "max": dim.high} for name, dim in draft.dims.items()},
    )
    files = {}
    for number, case in enumerate(draft.cases, 1):
        own = {}
        for table, value in zip(signature.inputs, case.values, strict=True):
            name = table["name"]
            if not data and value.dtype != torch.bool:
                continue
            if name not in weights:
                own[name], content = as_data_file(f"case{number}_{name}", value.detach().cpu())
                files[own[name]] = content
            elif "file" not in table:
                table["file"], content = as_data_file(name, value.detach().cpu())
                files[table["file"]] = content
        settings = {"dims": case.point, "weight": case.calls, "files": own}
        signature.cases.append({key: value for key, value in settings.items() if value})
    heading = heading | {"precision": precision_of(draft, heading["target"])}
    if draft.flops:
        heading["flops"] = as_written(draft.flops)
    texts = {
        "problem.toml": rendering.problem_toml(heading, signature, compile),
        "reference.py": draft.reference(),
        "baseline.py": BASELINE,
    }
    return files | inputs_py(draft) | {name: text.encode() for name, text in texts.items()}


def written_before(folder: Path) -> dict[str, str]:
    """What the last capture wrote. Refuses a folder that is something else."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return {}
    if not (folder / FILE).is_file():
        raise Refusal(f"{folder} exists, and no capture wrote it. Choose another folder")
    try:
        written = Manifest.load(folder).written
    except ValueError as error:
        raise Refusal(f"{error}, into another folder") from None
    return {file: known for file, known in written.items() if ".." not in file and file[:1] != "/"}


def write(folder: Path, manifest: Manifest, files: dict[str, bytes]) -> None:
    """Replaces the last capture's files, and writes nothing if that would lose an edit."""
    before = written_before(folder)
    manifest.written = {file: digest(content) for file, content in files.items()}
    for file, new in manifest.written.items():
        if digest_of_file(folder / file) not in (None, before.get(file), new):
            raise Refusal(
                f"this would overwrite your edits to {folder / file}. Remove that file, or capture "
                "into another folder"
            )
    for file in before.keys() - files.keys():
        if digest_of_file(folder / file) == before[file]:
            (folder / file).unlink()
            with contextlib.suppress(OSError):  # it has other files
                (folder / file).parent.rmdir()
    folder.mkdir(parents=True, exist_ok=True)
    manifest.save(folder)  # first, so that a folder left half written is still known as kevo's
    for file, content in files.items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_bytes(content)
