"""A problem in the making: its tensors, and its reference as text that needs only PyTorch."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..importer import first_line
from ..importer.expressions import Point, express, product
from ..importer.signature import Table
from ..importer.trace import Observer
from ..manifest import Dim, Tensor, evaluate
from . import LeftOut

REFERENCE = '''"""The truth: what the model computes here, as PyTorch traced it."""

import torch

aten = torch.ops.aten


def reference({parameters}):
{body}
'''


def type_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def dense_strides(shape: Sequence[str], like: Sequence[int] = ()) -> list[str]:
    """With the axes in memory in the order of the strides `like`, or else row-major."""
    order = list(range(len(shape)))
    long = [axis for axis in order if shape[axis] != "1"]
    if like and all(like[axis] for axis in long):
        by_stride = iter(sorted(long, key=lambda axis: -like[axis]))
        order = [next(by_stride) if axis in long else axis for axis in order]
    inner = {axis: order[place + 1 :] for place, axis in enumerate(order)}
    return [product([shape[each] for each in inner[axis]]) for axis in range(len(shape))]


def empty(tensor: Tensor, point: dict[str, Any], device: str) -> torch.Tensor:
    shape, strides = ([evaluate(x, point) for x in each] for each in (tensor.shape, tensor.strides))
    return torch.empty_strided(shape, strides, dtype=getattr(torch, tensor.dtype), device=device)


def dims_among(inputs: Sequence[Tensor], ranges: dict[str, tuple[int, int]]) -> dict[str, Dim]:
    """Those that are the length of an input's axis."""
    found: dict[str, Dim] = {}
    for place, tensor in enumerate(inputs):
        for axis, length in enumerate(tensor.shape):
            if length in ranges:
                found.setdefault(length, Dim(place, axis, *ranges[length]))
    return {name: found[name] for name in ranges if name in found}


def as_python(expression: str) -> str:
    return expression.replace("/", "//")


@dataclass
class Case:
    point: Point
    calls: int
    values: list[torch.Tensor]  # of the inputs


@dataclass
class Draft:
    dims: dict[str, Dim]
    inputs: list[Tensor]
    statements: list[str]
    returned: list[str]
    notes: list[str]  # on each statement
    outputs: list[Tensor] = field(default_factory=list)
    flops: str | None = None
    limits: dict[str, Table] = field(default_factory=dict)  # an input's range and sentinels
    positive: list[str] = field(default_factory=list)  # inputs
    cases: list[Case] = field(default_factory=list)

    def ranges(self) -> dict[str, tuple[int, int]]:
        return {name: (dim.low, dim.high) for name, dim in self.dims.items()}

    def reference(self) -> str:
        used = set(re.findall(r"\w+", " ".join(self.statements)))
        lines = [
            f"{name} = {self.inputs[dim.input].name}.size({dim.axis})"
            for name, dim in self.dims.items()
            if name in used
        ]
        lines += [f"{x.name} = {x.name}.bool()" for x in self.inputs if x.dtype == "bool"]
        for statement, note in itertools.zip_longest(self.statements, self.notes):
            lines.append(f"{statement}  # {note}" if note else statement)
        lines.append(f"return {', '.join(self.returned)}")
        return REFERENCE.format(
            parameters=", ".join(tensor.name for tensor in self.inputs),
            body="\n".join(f"    {line}" for line in lines),
        )

    def function(self, **given: Any) -> Callable[..., tuple[torch.Tensor, ...]]:
        """The reference, which sees `given` as globals and always returns a tuple."""
        exec(self.reference(), given)

        def call(*tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
            results = given["reference"](*tensors)
            return results if isinstance(results, tuple) else (results,)

        return call

    def measure(self, points: list[Point]) -> list[tuple[torch.dtype, list[str]]]:
        """Runs it on meta tensors. Sets `flops`, and returns each result's type and shape."""
        function, runs, flops = self.function(), [], []
        for point in points:
            try:
                with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), Observer() as seen:
                    runs.append(function(*(empty(x, point, "meta") for x in self.inputs)))
            except Exception as error:  # PyTorch refuses shapes with many kinds of error
                raise LeftOut(first_line(error)) from error
            # A causal attention needs half of its products.
            flops.append(seen.flops // (2 if "is_causal=True" in str(self.statements) else 1))
        self.flops = express(flops, points) if any(flops) else None
        fit = functools.partial(shape_at, points)
        return [(each[0].dtype, fit([x.shape for x in each])) for each in zip(*runs, strict=True)]


def shape_at(points: list[Point], shapes: Sequence[Sequence[int]]) -> list[str]:
    axes = [express(lengths, points) for lengths in zip(*shapes, strict=True)]
    if None in axes or not all(map(all, shapes)):
        raise LeftOut("no expression gives its lengths")
    return [str(axis) for axis in axes]
