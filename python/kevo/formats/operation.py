"""A benchmark's problem in kevo's terms, whichever format it came in."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch

from ..importer import Refusal
from ..importer.names import Names
from ..importer.signature import TYPES
from .dims import Dims
from .dry_run import ANYWHERE, UNSET, Drawn, DryRun

Shape = tuple[int, ...]

# Kernels get these as bytes. The bridge to PyTorch keeps their bits.
PACKED = ("float4_e2m1fn_x2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu")


def new_names() -> Names:
    names = Names()
    names.taken |= {"seed", "inputs", "baseline", "run", "plan", "Plan", "prepare", "main"}
    return names


def type_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


@dataclass
class Operand:
    """A tensor. Its `place` is a Python expression over the benchmark's `data` or `results`."""

    name: str
    place: str
    dtype: torch.dtype
    shapes: list[Shape]  # in each workload
    axes: list[str] = field(default_factory=list)  # as expressions over the dims
    strides: list[str] = field(default_factory=list)
    drawn: Drawn | None = ANYWHERE  # None if only the benchmark's own code makes valid values
    generated: bool = False  # whether that code makes it
    inout: bool = False
    is_boxed: bool = False  # a number there, and a tensor of one element here
    conversion: str = ""  # what the benchmark's tensor needs to get the problem's type and layout

    def __post_init__(self) -> None:
        if self.dtype not in TYPES and not self.is_packed():
            raise Refusal(f"{self.name} is {type_name(self.dtype)}, which kernels cannot take")

    def is_packed(self) -> bool:
        return type_name(self.dtype) in PACKED

    def is_bytes(self) -> bool:
        return self.dtype == torch.bool or self.is_packed()

    def passed(self) -> str:
        """As the benchmark's reference takes it."""
        if self.is_boxed:
            return f"{self.name}.item()"
        if self.dtype == torch.bool and not self.inout:  # PyTorch 2.11 cannot compile the view
            return f"{self.name}.bool()"
        return self.name + (f".view({self.dtype})" if self.is_bytes() else "")

    def taken(self) -> str:
        """As the problem takes it."""
        return self.place + ".view(torch.uint8)" * (self.is_bytes() and not self.is_boxed)

    def exported(self, target: str) -> str:
        """As an export's operator takes it."""
        if self.is_boxed:
            return f"torch.full((), {self.place}, dtype={self.dtype}, device='{target}')"
        return self.taken() + self.conversion

    def note_draws(self, draws: set[Drawn | None]) -> None:
        self.generated = True
        self.drawn = draws.pop() if len(draws) == 1 else None
        if self.is_packed() or not self.dtype.is_floating_point:
            self.drawn = None
        elif self.drawn == UNSET:
            self.drawn = ANYWHERE


@dataclass
class Scalar:
    name: str
    place: str
    type: str
    values: list[float]  # in each workload

    def __post_init__(self) -> None:
        for value in self.values:
            if not math.isfinite(value) or (self.type[0] == "i" and value % 1):
                raise Refusal(f"{self.name} is {value}, which a scalar of {self.type} cannot be")
        self.values = [(int if self.type[0] == "i" else float)(value) for value in self.values]


@dataclass
class Workload:
    arguments: dict[str, Any]  # of the function that makes its inputs
    timed: bool = True
    files: dict[str, str] = field(default_factory=dict)


@dataclass
class Operation:
    description: str
    sources: dict[str, str]  # the benchmark's own Python; the first file has the reference
    workloads: list[Workload]
    dims: Dims
    record: dict[str, Any]  # for module.json: the benchmark's name for it, and `returned`
    arguments: list[Operand | Scalar] = field(default_factory=list)  # in the benchmark's order
    outputs: list[Operand] = field(default_factory=list)
    reference_body: list[str] = field(default_factory=list)  # lines that call `_source`
    generator_body: list[str] = field(default_factory=list)  # lines that set `data`
    data: dict[str, bytes] = field(default_factory=dict)
    seen: DryRun = field(default_factory=DryRun)  # of the reference
    ran_through: bool = False
    left_out: list[str] = field(default_factory=list)

    def inputs(self) -> list[Operand]:
        return [each for each in self.arguments if isinstance(each, Operand)]

    def scalars(self) -> list[Scalar]:
        return [each for each in self.arguments if isinstance(each, Scalar)]
