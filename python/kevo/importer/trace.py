"""What one call of a module reads, computes, changes and returns. Meta tensors make that free."""

import weakref
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import flop_registry

from .holdings import changed_places
from .instance import Instance, Key, as_tensors, build
from .source import Source

# Besides views, these only move values, and so say nothing of the arithmetic's precision.
MOVES = {"_to_copy", "copy_", "clone", "cat", "stack", "index", "index_select", "gather"}


def storage_id(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def tensors_in(*values: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def written_by(function: Any, args: Any, kwargs: dict[str, Any]) -> list[torch.Tensor]:
    return tensors_in(
        [
            args[position] if position < len(args) else kwargs.get(parameter.name)
            for position, parameter in enumerate(function._schema.arguments)
            if parameter.alias_info and parameter.alias_info.is_write
        ]
    )


class Observer(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.read: set[int] = set()  # storages that the call did not make
        self.written: set[int] = set()
        self.operations: set[str] = set()
        self.computed_types: set[torch.dtype] = set()
        self.flops = 0
        self.live: dict[int, int] = {}
        self.peak_elements = 0

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        result = function(*args, **kwargs)
        name = function.overloadpacket.__name__
        operands = [] if name == "lift_fresh" else tensors_in(args, kwargs)
        storages = {storage_id(tensor) for tensor in operands}
        self.read |= storages - self.live.keys()
        self.written |= set(map(storage_id, written_by(function, args, kwargs))) - self.live.keys()
        self.operations.add(name)
        if operands and not function.is_view and name not in MOVES:
            self.computed_types |= {t.dtype for t in tensors_in(result) if t.dim() > 0}
        if count := flop_registry.get(function.overloadpacket):
            self.flops += count(*args, **kwargs, out_val=result)
        for tensor in tensors_in(result):
            if (made := storage_id(tensor)) not in storages:
                self.live[made] = tensor.numel()
                weakref.finalize(tensor.untyped_storage(), self.live.pop, made, None)
        self.peak_elements = max(self.peak_elements, sum(self.live.values()))
        return result


@dataclass
class Trace:
    instance: Instance
    inputs: dict[Key, torch.Tensor]  # as they were before the call, less the unused state
    bounds: dict[Key, tuple[int, int]]  # of the arguments that are plain randints
    changed: set[Key]  # the inputs that forward updates, in place or by assignment
    rebound: set[Key]  # by assignment
    aliased: bool  # whether a result or new state shares the old memory of a rebound input
    remembered: list[str]  # the other places that forward assigns to
    constants: list[Key]  # held tensors that stay in the module, since they are always the same
    reads_unknown: bool  # whether it reads a tensor that was not found
    result: Any
    seen: Observer

    def outputs(self) -> list[torch.Tensor]:
        return as_tensors(self.result)

    def input_bytes(self) -> int:
        return sum(tensor.numel() * tensor.element_size() for tensor in self.inputs.values())

    def judging_bytes(self) -> int:
        inputs = sum(tensor.numel() for tensor in self.inputs.values())
        outputs = sum(tensor.numel() for tensor in self.outputs())
        return estimated_bytes(inputs, outputs, self.seen.peak_elements)


def estimated_bytes(inputs: int, outputs: int, intermediates: int) -> int:
    """For so many elements: all in float64 for the truth, beside the copies the judge keeps."""
    return int(16 * inputs + 24 * outputs + 8 * intermediates)


def is_alike(one: Any, other: torch.Tensor) -> bool:
    return isinstance(one, torch.Tensor) and (one.shape, one.dtype) == (other.shape, other.dtype)


def current_tensors(instance: Instance, keys: list[Key]) -> dict[Key, Any]:
    def current(key: Key) -> Any:
        try:
            return instance.tensor(key)
        except (AttributeError, LookupError):  # forward has removed it
            return None

    return {key: current(key) for key in keys}


def trace_on(source: Source, device: str) -> Trace:
    instance = build(source, device)
    bounds, summaries = instance.randint_bounds(), instance.summaries()
    tensors = instance.tensors()
    before = {key: tensor.detach() for key, tensor in tensors.items()}  # `.data =` spares these
    with Observer() as seen:
        result = instance.forward()
    after = current_tensors(instance, list(tensors))
    rebound = {
        key
        for key, old in before.items()
        if is_alike(after[key], old) and storage_id(after[key]) != storage_id(old)
    }
    kept = {storage_id(tensor) for tensor in as_tensors(result) + [after[key] for key in rebound]}
    inputs = {
        key: old
        for key, old in before.items()
        if isinstance(key, int) or key in rebound or storage_id(old) in seen.read | kept
    }
    return Trace(
        instance=instance,
        inputs=inputs,
        bounds=bounds,
        changed=rebound | {key for key, old in inputs.items() if storage_id(old) in seen.written},
        rebound=rebound,
        aliased=any(storage_id(before[key]) in kept for key in rebound),
        remembered=changed_places(summaries, instance.summaries()),
        constants=[],
        reads_unknown=bool(seen.read - set(map(storage_id, inputs.values()))),
        result=result,
        seen=seen,
    )


def trace(source: Source) -> Trace:
    """Runs for real only a module that looks at its tensors' values."""
    try:
        return trace_on(source, "meta")
    except (RuntimeError, TypeError, ValueError) as error:
        if not isinstance(error, NotImplementedError) and "meta" not in str(error).lower():
            raise
    return trace_on(source, "cpu")
