"""One call of a problem's function, on views of the worker's buffers."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from . import Message, Mistake

Function = Callable[..., Any]

TYPE_NAMES = {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "i8": "int8",
    "u8": "uint8",
    "i32": "int32",
    "u32": "uint32",
    "i64": "int64",
}


class Operand:
    def __init__(self, facts: Message, raw: torch.Tensor) -> None:
        self.facts = facts
        self.name: str = facts["name"]
        self.declared: torch.dtype = getattr(torch, TYPE_NAMES[facts["declared"]])
        self.raw = raw  # its bytes, from the first element to the last
        elements = raw.view(getattr(torch, TYPE_NAMES[facts["type"]]))
        # Detached, so that torch.compile sees a plain tensor and no view of another.
        self.tensor = elements.as_strided(facts["shape"], facts["strides"]).detach()
        self.version = self.tensor._version


class Call:
    def __init__(self, operands: list[Operand], scalars: Message, staging: int = 0) -> None:
        self.staging = staging  # the same for calls on the same tensors with the same inputs
        self.operands = operands
        self.inputs = [operand for operand in operands if not operand.facts["output"]]
        self.outputs = [operand for operand in operands if operand.facts["output"]]
        self.scalars = scalars
        self.arguments = {operand.name: operand.tensor for operand in self.inputs} | scalars
        shapes = [(o.facts["type"], o.facts["shape"], o.facts["strides"]) for o in self.inputs]
        # Equal for calls that need the same compiling and tuning.
        self.signature = repr((shapes, scalars))

    def is_shared(self) -> bool:
        """If not, its tensors are copies that last for one request."""
        return all(operand.facts["buffer"] is not None for operand in self.operands)

    def is_wide(self) -> bool:
        floating = {o.tensor.dtype for o in self.operands if o.tensor.is_floating_point()}
        return floating == {torch.float64}

    def store(self, result: Any) -> None:
        """Copies what the function returned to the outputs."""
        for operand in self.inputs:
            if not operand.facts["writable"] and operand.tensor._version != operand.version:
                raise Mistake(f"it changes {operand.name}; give that input `inout = true`")
        if not self.outputs:
            return
        results = [result]
        if isinstance(result, tuple | list):
            results = [item for item in result if item is not None]
        if len(results) != len(self.outputs) or not all(map(torch.is_tensor, results)):
            kinds = ", ".join(type(item).__name__ for item in results)
            names = ", ".join(output.name for output in self.outputs)
            raise Mistake(f"it returns ({kinds}); return a tensor for each output: {names}")
        for output, value in zip(self.outputs, results, strict=True):
            if value.numel() != output.tensor.numel():
                raise Mistake(
                    f"it returns the shape {list(value.shape)} for {output.name}, and problem.toml "
                    f"says {output.facts['shape']}"
                )
            output.tensor.copy_(value.reshape(output.tensor.shape))


Step = Callable[[Call], Any]  # the work that is timed


@contextlib.contextmanager
def as_rehearsal(calls: Sequence[Call]) -> Iterator[None]:
    """Puts back, afterwards, the inputs that the calls update in place."""
    updated = [operand for call in calls for operand in call.inputs if operand.facts["writable"]]
    saved = [operand.raw.clone() for operand in updated]
    yield
    for operand, content in zip(updated, saved, strict=True):
        operand.raw.copy_(content)
