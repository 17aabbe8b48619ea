"""What one call of a module reads, computes and returns. Meta tensors make that free."""

import weakref
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import flop_registry

from .instance import Instance, as_tensors, build
from .source import Source


def storage_id(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def tensors_in(*values: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


class Observer(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.read: set[int] = set()
        self.operations: set[str] = set()
        self.types: set[torch.dtype] = set()
        self.flops = 0
        self.live: dict[int, int] = {}
        self.peak_elements = 0

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        operands = tensors_in(args, kwargs)
        storages = {storage_id(tensor) for tensor in operands}
        self.read |= storages
        self.types |= {tensor.dtype for tensor in operands if tensor.dim() > 0}
        self.operations.add(function.overloadpacket.__name__)
        if count := flop_registry.get(function.overloadpacket):
            self.flops += count(*args, **(kwargs or {}), out_val=result)
        for tensor in tensors_in(result):
            if (made := storage_id(tensor)) not in storages:
                self.live[made] = tensor.numel()
                weakref.finalize(tensor.untyped_storage(), self.live.pop, made, None)
        self.peak_elements = max(self.peak_elements, sum(self.live.values()))
        return result


@dataclass
class Trace:
    instance: Instance
    inputs: dict[int | str, torch.Tensor]  # as Instance.tensors, less the unused state
    changed: set[int | str]  # the inputs that forward updates in place
    result: Any
    seen: Observer

    def outputs(self) -> list[torch.Tensor]:
        return as_tensors(self.result)

    def judging_bytes(self) -> int:
        """An estimate: everything in float64 for the truth, beside the copies the judge keeps."""
        inputs = sum(tensor.numel() for tensor in self.inputs.values())
        outputs = sum(tensor.numel() for tensor in self.outputs())
        return int(12 * inputs + 24 * outputs + 8 * self.seen.peak_elements)


def trace_on(source: Source, device: str) -> Trace:
    instance = build(source, device)
    tensors = instance.tensors()
    versions = {key: tensor._version for key, tensor in tensors.items()}
    with Observer() as seen:
        result = instance.forward()
    used = seen.read | {storage_id(tensor) for tensor in as_tensors(result)}
    inputs = {
        key: tensor
        for key, tensor in tensors.items()
        if isinstance(key, int) or storage_id(tensor) in used
    }
    changed = {key for key, tensor in inputs.items() if tensor._version != versions[key]}
    return Trace(instance, inputs, changed, result, seen)


def trace(source: Source) -> Trace:
    """Runs for real only a module that looks at its tensors' values."""
    try:
        return trace_on(source, "meta")
    except (RuntimeError, TypeError) as error:
        if not isinstance(error, NotImplementedError) and "meta" not in str(error).lower():
            raise
    return trace_on(source, "cpu")
