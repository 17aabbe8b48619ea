"""Which calls an export covers, and why it refused one. operator.cpp decides that for real calls;
this also works on the tensors of torch.compile, which have no data and may have symbolic shapes."""

import ctypes
from collections.abc import Sequence
from typing import Any

import torch

from .layouts import Layout, address_of, evaluate, layout_of, may_overlap

INTEGER_RANGES = {"i32": (-(2**31), 2**31 - 1), "u32": (0, 2**32 - 1), "i64": (-(2**63), 2**63 - 1)}


class NotCovered(RuntimeError):
    """The kernel was never judged for this call, so nothing was done."""


class Coverage:
    """A call's arguments are the inputs, the scalars, the dims that no input's shape gives, and
    optionally what `prepare` returned."""

    def __init__(self, interface: dict[str, Any]) -> None:
        self.interface = interface
        self.cuda = interface["target"] == "cuda"
        self.inputs, self.outputs = interface["inputs"], interface["outputs"]
        self.scalars, self.dims = interface["scalars"], interface["dynamic_dims"]
        self.constants = [i for i, tensor in enumerate(self.inputs) if tensor["constant"]]
        self.updated = [i for i, tensor in enumerate(self.inputs) if tensor["inout"]]
        given_dims = sum(dim["from"] is None for dim in self.dims)
        self.argument_count = len(self.inputs) + len(self.scalars) + given_dims

    def refusal(self, why: str) -> NotCovered:
        return NotCovered(f"kevo's {self.interface['name']} does not cover this call: {why}")

    def dims_of(self, arguments: Sequence[Any]) -> tuple[int, ...]:
        given = iter(arguments[len(self.inputs) + len(self.scalars) :])
        values = []
        for dim in self.dims:
            if dim["from"] is None:
                values.append(next(given))
                continue
            index, axis = dim["from"]
            name, shape = self.inputs[index]["name"], self.inputs[index]["shape"]
            if arguments[index].dim() != len(shape):
                raise self.refusal(f"{name} must have the shape [{', '.join(shape)}]")
            values.append(arguments[index].size(axis))
        return tuple(values)

    def named(self, dims: tuple[int, ...]) -> dict[str, int]:
        names = (dim["dim"] for dim in self.dims)
        return {**self.interface["fixed_dims"], **dict(zip(names, dims, strict=True))}

    def input_layouts(self, dims: tuple[int, ...]) -> list[Layout]:
        if not all(min(d["low"], 1) <= n < 2**31 for d, n in zip(self.dims, dims, strict=True)):
            raise self.refusal(self.value_fault([], dims))
        return [layout_of(tensor, self.named(dims)) for tensor in self.inputs]

    def check(self, index: int, tensor: torch.Tensor, layout: Layout, device: torch.device) -> None:
        if not layout.fits(tensor):
            given = Layout(tensor.dtype, tuple(tensor.shape), tensor.stride())
            raise self.refusal(f"{self.inputs[index]['name']} is {given}, and must be {layout}")
        if tensor.device != device or not (tensor.is_cuda if self.cuda else tensor.is_cpu):
            raise self.refusal(
                f"{self.inputs[index]['name']} is on {tensor.device}, and all tensors must be on "
                f"one {self.interface['target']} device"
            )

    def value_fault(self, scalars: Sequence[Any], dims: tuple[int, ...]) -> str:
        for each, value in [
            *zip(self.scalars, scalars, strict=False),
            *zip(self.dims, dims, strict=False),
        ]:
            step = each.get("multiple_of")
            low, seen, high = each["low"], value, each["high"]
            if each.get("type") == "f32":  # as the library compares them
                low, seen, high = (ctypes.c_float(float(x)).value for x in (low, seen, high))
            if not low <= seen <= high or (step and value % step != 0):
                steps = f" in steps of {step}" if step else ""
                return f"{each['name']} is {value}, not {each['low']} to {each['high']}{steps}"
        for each, value in zip(self.dims, dims, strict=False):
            if each["at_least"] and value < evaluate(each["at_least"], self.named(dims)):
                return f"{each['name']} is {value}, which is less than {each['at_least']}"
            if each["at_most"] and value > evaluate(each["at_most"], self.named(dims)):
                return f"{each['name']} is {value}, which is more than {each['at_most']}"
        cases = self.interface["only_cases"]
        if cases and not any(self.is_case(case, scalars, dims) for case in cases):
            return "it was judged only for the dims and scalars of its problem's cases"
        return ""

    def is_case(self, case: dict[str, Any], scalars: Sequence[Any], dims: tuple[int, ...]) -> bool:
        for each, *pair in zip(self.scalars, scalars, case["scalars"], strict=False):
            if each["type"] == "f32":
                pair = [ctypes.c_float(float(value)).value for value in pair]
            if pair[0] != pair[1]:
                return False
        return all(given == judged for given, judged in zip(dims, case["dims"], strict=False))

    def placement_fault(self, tensors: dict[int, torch.Tensor], align: bool = True) -> str:
        """Names an input, of those given by position, that is misaligned or overlaps another."""
        for index, tensor in tensors.items():
            name, needed = self.inputs[index]["name"], self.inputs[index]["align"]
            if align and address_of(tensor) % needed != 0:
                return f"{name} is not aligned to {needed} bytes"
            for other_index, other in tensors.items() if index in self.updated else ():
                if other_index != index and may_overlap(tensor, other):
                    return f"{name} overlaps {self.inputs[other_index]['name']}"
        return ""

    def check_constants(self, constants: Sequence[torch.Tensor]) -> None:
        given = dict(zip(self.constants, constants, strict=True))
        for index, tensor in given.items():
            layout = layout_of(self.inputs[index], self.interface["fixed_dims"])
            self.check(index, tensor, layout, constants[0].device)
        if fault := self.placement_fault(given):
            raise self.refusal(fault)

    def check_call(self, arguments: Sequence[Any], prepared_bytes: int) -> None:
        """Raises NotCovered for whatever would be refused on a device that the export covers."""
        dims, device = self.dims_of(arguments), arguments[0].device
        for index, layout in enumerate(self.input_layouts(dims)):
            self.check(index, arguments[index], layout, device)
        scalars = arguments[len(self.inputs) : len(self.inputs) + len(self.scalars)]
        for each, value in zip(self.scalars, scalars, strict=True):
            limits = INTEGER_RANGES.get(each["type"])
            if limits and not limits[0] <= value <= limits[1]:
                raise self.refusal(self.value_fault(scalars, ()))

        inputs = dict(enumerate(arguments[: len(self.inputs)]))
        if self.interface["reference_fallback"]:
            fault = self.placement_fault(inputs, align=False)
        else:
            fault = self.value_fault(scalars, dims) or self.placement_fault(inputs)
        if fault:
            raise self.refusal(fault)

        prepared = arguments[self.argument_count] if len(arguments) > self.argument_count else None
        if prepared is None:
            if prepared_bytes > 0:
                self.check_constants([arguments[index] for index in self.constants])
        elif prepared.device != device or not Layout(torch.uint8, (prepared_bytes,), (1,)).fits(
            prepared
        ):
            raise self.refusal("`prepared` is not what prepare returns on this device")

    def conforming(self, arguments: Sequence[Any]) -> list[Any]:
        """With a copy in place of each input that is only read, and has other strides or is
        misaligned."""
        copied = list(arguments)
        for index, layout in enumerate(self.input_layouts(self.dims_of(arguments))):
            x = arguments[index]
            if index in self.updated or not layout.holds(x):
                continue
            if not layout.fits(x) or self.placement_fault({index: x}):
                copied[index] = layout.allocate(x.device).copy_(x.detach())
        return copied

    def empty_outputs(self, *arguments: Any) -> Any:
        dims, device = self.named(self.dims_of(arguments)), arguments[0].device
        outputs = [layout_of(tensor, dims).allocate(device) for tensor in self.outputs]
        return outputs[0] if len(outputs) == 1 else tuple(outputs) or None
