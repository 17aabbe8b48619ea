"""Registers an export's C functions as PyTorch operators, from its interface.json."""

import ctypes
import functools
import json
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch

from .layouts import Layout, address_of, evaluate, layout_of, may_overlap
from .no_backward import Refusal
from .prepared_cache import PreparedCache

NOT_COVERED = 1
C_TYPES: dict[str, Any] = {
    "f64": ctypes.c_double,
    "f32": ctypes.c_float,
    "i32": ctypes.c_int32,
    "u32": ctypes.c_uint32,
    "i64": ctypes.c_int64,
}

INTEGER_RANGES = {"i32": (-(2**31), 2**31 - 1), "u32": (0, 2**32 - 1), "i64": (-(2**63), 2**63 - 1)}


class NotCovered(RuntimeError):
    """The kernel was never judged for this call, so nothing was done."""


class Kernel:
    """Calls the library. `run` takes the inputs, the scalars, the dims that no input's shape
    gives, and optionally what `prepare` returned."""

    def __init__(self, interface: dict[str, Any], library: Path) -> None:
        self.interface = interface
        self.cuda = interface["target"] == "cuda"
        self.inputs, self.outputs = interface["inputs"], interface["outputs"]
        self.scalars, self.dims = interface["scalars"], interface["dynamic_dims"]
        self.given_dims = [dim for dim in self.dims if dim["from"] is None]
        self.constants = [i for i, tensor in enumerate(self.inputs) if tensor["constant"]]
        self.updated = [i for i, tensor in enumerate(self.inputs) if tensor["inout"]]
        self.integers = [i for i, each in enumerate(self.scalars) if each["type"][0] != "f"]
        self.layouts = functools.lru_cache(maxsize=4096)(self.compute_layouts)
        self.cache = PreparedCache(self.prepare)
        self.load(ctypes.CDLL(str(library)))

    def load(self, library: ctypes.CDLL) -> None:
        def function(suffix: str, result: Any, parameters: list[Any]) -> Any:
            found = library[f"kevo_{self.interface['name']}{suffix}"]
            found.restype, found.argtypes = result, parameters
            return found

        pointer = [ctypes.c_void_p]
        values = [C_TYPES[each["type"]] for each in self.scalars] + [ctypes.c_int] * len(self.dims)
        pointers = pointer * (len(self.inputs) + len(self.outputs) + bool(self.constants))
        self.launch = function("", ctypes.c_int, pointers + values + pointer * 2 * self.cuda)
        self.runs_here = function("_runs_here", ctypes.c_int, [])
        if self.cuda:
            self.workspace_bytes = function("_workspace_bytes", ctypes.c_size_t, values)
        if self.constants:
            self.prepared_bytes = function("_prepared_bytes", ctypes.c_size_t, [])()
            parameters = pointer * (len(self.constants) + 1 + self.cuda)
            self.fill_prepared = function("_prepare", ctypes.c_int, parameters)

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

    def compute_layouts(self, dims: tuple[int, ...]) -> tuple[list[Layout], list[Layout]]:
        named = self.named(dims)
        if not all(min(d["low"], 1) <= n < 2**31 for d, n in zip(self.dims, dims, strict=True)):
            raise self.refusal(self.value_fault([], dims))
        return (
            [layout_of(tensor, named) for tensor in self.inputs],
            [layout_of(tensor, named) for tensor in self.outputs],
        )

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
        return ""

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

    def failure(self, status: int, fault: str) -> RuntimeError:
        if status != NOT_COVERED:
            return RuntimeError(f"kevo's {self.interface['name']} failed in a CUDA call")
        return self.refusal(fault or f"it was judged on {self.interface['architecture']} only")

    def prepare(self, *constants: torch.Tensor) -> torch.Tensor:
        device = constants[0].device
        for index, tensor in zip(self.constants, constants, strict=True):
            self.check(
                index, tensor, layout_of(self.inputs[index], self.interface["fixed_dims"]), device
            )
        prepared = self.fake_prepare(*constants)
        pointers = [tensor.data_ptr() for tensor in constants]
        if self.cuda:
            with torch.cuda.device(device):
                stream = torch.cuda.current_stream().cuda_stream
                status = self.fill_prepared(*pointers, prepared.data_ptr(), stream)
        else:
            status = self.fill_prepared(*pointers, prepared.data_ptr())
        if status != 0:
            given = dict(zip(self.constants, constants, strict=True))
            raise self.failure(status, self.placement_fault(given))
        return prepared

    def fake_prepare(self, *constants: torch.Tensor) -> torch.Tensor:
        return torch.empty(self.prepared_bytes, dtype=torch.uint8, device=constants[0].device)

    def given_prepared(self, arguments: Sequence[Any]) -> torch.Tensor | None:
        place = len(self.inputs) + len(self.scalars) + len(self.given_dims)
        prepared = arguments[place] if len(arguments) > place else None
        layout = Layout(torch.uint8, (self.prepared_bytes,), (1,))
        if prepared is None or (layout.fits(prepared) and prepared.device == arguments[0].device):
            return prepared
        raise self.refusal("`prepared` is not what prepare returns on this device")

    def launch_on_gpu(
        self, pointers: list[int], values: Sequence[Any], device: torch.device
    ) -> Any:
        if device.index != torch.cuda.current_device():
            with torch.cuda.device(device):
                return self.launch_on_gpu(pointers, values, device)
        size = self.workspace_bytes(*values)
        workspace = torch.empty(size, dtype=torch.uint8, device=device) if size else None
        address = None if workspace is None else workspace.data_ptr()
        # As Inductor does: a Stream object costs more than the rest of the call.
        stream = torch._C._cuda_getCurrentRawStream(device.index)
        return self.launch(*pointers, *values, address, stream)

    def check_all(self, arguments: Sequence[Any], input_layouts: list[Layout]) -> None:
        """Refuses what the library cannot see."""
        device = arguments[0].device
        for index, layout in enumerate(input_layouts):
            self.check(index, arguments[index], layout, device)
        for index in self.integers:  # ctypes would wrap it round without a word
            low, high = INTEGER_RANGES[self.scalars[index]["type"]]
            if not low <= arguments[len(self.inputs) + index] <= high:
                raise self.refusal(self.value_fault(self.scalars_of(arguments), ()))

    def scalars_of(self, arguments: Sequence[Any]) -> Sequence[Any]:
        return arguments[len(self.inputs) : len(self.inputs) + len(self.scalars)]

    def run(self, *arguments: Any, cached: bool = False) -> Any:
        inputs, scalars = arguments[: len(self.inputs)], self.scalars_of(arguments)
        dims = self.dims_of(arguments) if self.dims else ()
        input_layouts, output_layouts = self.layouts(dims)
        self.check_all(arguments, input_layouts)

        device = inputs[0].device
        outputs = [layout.allocate(device) for layout in output_layouts]
        buffers = [*inputs, *outputs]
        if self.constants:
            prepared = self.given_prepared(arguments)
            if prepared is None:
                constants = [inputs[index] for index in self.constants]
                keeps = cached and self.prepared_bytes > 0
                prepared = self.cache.get(constants) if keeps else self.prepare(*constants)
            buffers.append(prepared)
        pointers = [buffer.data_ptr() for buffer in buffers]

        values = (*scalars, *dims)
        if self.cuda:
            status = self.launch_on_gpu(pointers, values, device)
        else:
            status = self.launch(*pointers, *values)
        if status != 0:
            raise self.failure(status, self.call_fault(arguments, dims))
        for index in self.updated:
            torch.autograd.graph.increment_version(inputs[index])
        return returned(outputs)

    def run_cached(self, *arguments: Any) -> Any:
        """For ModelNew, whose constants seldom change."""
        return self.run(*arguments, cached=True)

    def call_fault(self, arguments: Sequence[Any], dims: tuple[int, ...]) -> str:
        """What the library would refuse on a device that it covers; empty if nothing."""
        inputs = dict(enumerate(arguments[: len(self.inputs)]))
        if self.interface["reference_fallback"]:
            return self.placement_fault(inputs, align=False)
        return self.value_fault(self.scalars_of(arguments), dims) or self.placement_fault(inputs)

    def covers(self, *arguments: Any) -> torch.Tensor:
        """One element if `run` takes the call, and else none. So torch.compile, which runs this on
        tensors with no data, finds the answer in the shape, and guards what it depends on."""
        try:
            dims = self.dims_of(arguments)
            self.check_all(arguments, self.compute_layouts(dims)[0])
            prepares = self.constants and self.given_prepared(arguments) is None
            constants = {index: arguments[index] for index in self.constants}
            with torch.cuda.device(arguments[0].device) if self.cuda else nullcontext():
                covered = self.runs_here() and not self.call_fault(arguments, dims)
            if prepares and self.prepared_bytes > 0 and self.placement_fault(constants):
                covered = False
        except NotCovered:
            covered = False
        return torch.empty(1 if covered else 0)

    def fake_run(self, *arguments: Any) -> Any:
        dims, device = self.named(self.dims_of(arguments)), arguments[0].device
        return returned([layout_of(tensor, dims).allocate(device) for tensor in self.outputs])


def returned(outputs: list[torch.Tensor]) -> Any:
    return outputs[0] if len(outputs) == 1 else tuple(outputs) or None


def register(package: str, folder: Path) -> torch.library.Library:
    """Defines the interface's operators in torch.ops.PACKAGE. They last as long as the result does.
    torch.library.custom_op would cost several times as much a call."""
    interface = json.loads((folder / "interface.json").read_text("utf-8"))
    kernel = Kernel(interface, folder / "kernels.so")
    library = torch.library.Library(package, "DEF")
    refusal = Refusal(library, package, interface["name"])
    keep_strides = getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order)
    fakes = {"prepare": kernel.fake_prepare, "covers": kernel.covers}
    for name, schema in interface["schemas"].items():
        library.define(name + schema, tags=(keep_strides, torch.Tag.pt2_compliant_tag))
        library.impl(name, getattr(kernel, name), "CompositeExplicitAutograd")
        fake = fakes.get(name, kernel.fake_run)
        torch.library.register_fake(f"{package}::{name}", fake, lib=library)
        if name.startswith("run"):
            refusal.guard(name, kernel.updated)
    return library
