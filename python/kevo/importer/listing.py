"""The operations of one call, as text. It shows a model what a library's module computes."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map
from torch.utils.weak import WeakIdKeyDictionary

from .holdings import plain_name
from .instance import HELD, Key, as_tensors, build
from .source import Source
from .trace import Trace, storage_id, tensors_in

MAX_LINES = 400
MAX_LISTED_VALUES = 128
HEADING = """\
# What PyTorch ran for one call of the module on get_inputs(), with each result's type and shape.
# Where forward branches or loops on a value, only that call's path is here.
"""


class Name(str):
    def __repr__(self) -> str:
        return str(self)


def form_of(tensor: torch.Tensor) -> str:
    return f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)}"


class Lister(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, inputs: dict[int, str]) -> None:
        super().__init__()
        self.inputs = inputs  # names, by storage
        self.names = WeakIdKeyDictionary()
        self.lines: list[str] = []
        self.count = 0

    def name_of(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        if name := self.names.get(value) or self.inputs.get(storage_id(value)):
            return Name(name)
        is_listed = not value.is_meta and value.numel() <= MAX_LISTED_VALUES
        return Name(f"tensor({value.tolist()})" if is_listed else f"constant({form_of(value)})")

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        shown = {k: v for k, v in (kwargs or {}).items() if k not in ("device", "pin_memory")}
        words = [repr(value) for value in tree_map(self.name_of, args)]
        words += [f"{key}={value!r}" for key, value in tree_map(self.name_of, shown).items()]
        results = tensors_in(result)
        for tensor in results:
            self.count += 1
            self.names[tensor] = f"t{self.count}"
        line = f"{function.overloadpacket.__name__}({', '.join(words)})"
        if results:
            names = ", ".join(self.names[tensor] for tensor in results)
            line = f"{names} = {line}  # {', '.join(map(form_of, results))}"
        self.lines.append(line)
        return result


def list_operations(source: Source, traced: Trace, names: dict[Key, str]) -> str:
    instance = build(source, traced.instance.device)
    tensors = instance.tensors()
    known = {storage_id(tensors[key]): name for key, name in names.items()}
    for key in traced.constants:
        if tensors[key].is_meta or tensors[key].numel() > MAX_LISTED_VALUES:
            known[storage_id(tensors[key])] = plain_name(str(key).removeprefix(HELD))
    with Lister(known) as lister:
        outputs = as_tensors(instance.forward())
    lines = lister.lines[:MAX_LINES]
    if len(lister.lines) > MAX_LINES:
        lines.append(f"# and {len(lister.lines) - MAX_LINES} more")
    for key in sorted(traced.rebound, key=str):
        lines.append(f"{names[key]}.copy_({lister.name_of(instance.tensor(key))})")
    lines.append(f"return {', '.join(map(lister.name_of, outputs))}")
    return HEADING + "\n".join(lines) + "\n"
