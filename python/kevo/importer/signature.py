"""A traced module in a problem's terms: named tensors, scalars and a precision."""

import ast
import inspect
from dataclasses import dataclass, field
from typing import Any

import torch

from . import Refusal, TooLarge
from .holdings import plain_name
from .instance import HELD, Key, is_held
from .names import Names
from .nesting import paths_of
from .structure import Rule
from .trace import Trace

TYPES = {
    torch.float64: "f64",
    torch.float32: "f32",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float8_e4m3fn: "e4m3",
    torch.float8_e5m2: "e5m2",
    torch.bool: "u8",
    torch.int8: "i8",
    torch.uint8: "u8",
    torch.int32: "i32",
    torch.int64: "i64",
}
MAX_TENSORS = 60
MAX_AXES = 8

Table = dict[str, Any]


@dataclass
class Signature:
    """The first five are tables of problem.toml; the rest is how they meet the module."""

    inputs: list[Table] = field(default_factory=list)
    outputs: list[Table] = field(default_factory=list)
    scalars: list[Table] = field(default_factory=list)
    dims: Table = field(default_factory=dict)
    cases: list[Table] = field(default_factory=list)
    scalar_values: dict[str, float] = field(default_factory=dict)
    arguments: list[dict[str, str]] = field(default_factory=list)
    state: dict[str, str] = field(default_factory=dict)
    held: dict[str, str] = field(default_factory=dict)
    names: dict[Key, str] = field(default_factory=dict)  # of the inputs
    booleans: list[str] = field(default_factory=list)


def argument_names(module: torch.nn.Module, given: Any) -> list[str]:
    """Of each leaf of the arguments."""
    parameters = inspect.signature(module.forward).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]

    def name_of(key: Any) -> Any:
        return key if isinstance(key, str) else names[key] if key < len(names) else f"x{key}"

    return ["_".join(map(str, [name_of(key), *rest])) for key, *rest in paths_of(given)]


def tensor_table(name: str, tensor: torch.Tensor) -> Table:
    if tensor.dtype not in TYPES:
        raise Refusal(f"{name} is {tensor.dtype}, which kernels cannot take; use another type")
    if tensor.numel() == 0 or tensor.dim() > MAX_AXES:
        raise Refusal(
            f"{name} has the shape {list(tensor.shape)}; a tensor needs an element, and at most "
            f"{MAX_AXES} axes"
        )
    return {"name": name, "type": TYPES[tensor.dtype], "shape": list(tensor.shape)}


def scalar_range(value: float) -> list[float]:
    """Round the given value, and not past 1 for what may be a probability."""
    far = 2 * value if abs(value) > 1 else max(-1.0, min(1.0, 2 * value))
    return sorted([value / 2, far])


def literal(name: str, value: object) -> str:
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        raise Refusal(
            f"forward's argument {name} is neither a tensor nor a plain value; pass its tensors "
            "alone or in tuples, lists and dicts"
        ) from None
    return repr(value)


def signature_of(traced: Trace, rules: dict[Key, Rule]) -> Signature:
    signature, names = Signature(), Names()

    def add_tensor(tables: list[Table], wish: str, tensor: torch.Tensor) -> str:
        name = names.take(wish)
        tables.append(tensor_table(name, tensor))
        if tensor.dtype == torch.bool:
            signature.booleans.append(name)
        return name

    def add_input(wish: str, key: Key) -> str:
        name = signature.names[key] = add_tensor(signature.inputs, wish, traced.inputs[key])
        rule = rules.get(key, Rule())
        if rule.range:
            signature.inputs[-1]["range"] = list(rule.range)
        if rule.sentinels:
            signature.inputs[-1]["sentinels"] = list(rule.sentinels)
        if key in traced.changed:
            signature.inputs[-1]["inout"] = True
        return name

    arguments = traced.instance.arguments
    for position, wish in enumerate(argument_names(traced.instance.module, traced.instance.given)):
        value = arguments[position]
        if position in traced.inputs:
            signature.arguments.append({"input": add_input(wish, position)})
        elif isinstance(value, float) and 1e-30 < abs(value) < 1e30:
            name = names.take(wish)
            kind = "f64" if precision_of(traced, "cpu") == "fp64" else "f32"
            signature.scalars.append({"name": name, "type": kind, "range": scalar_range(value)})
            signature.scalar_values[name] = value
            signature.arguments.append({"scalar": name})
        else:  # an integer is most often an axis or a count, on which shapes depend
            signature.arguments.append({"literal": literal(wish, value)})
    for key in traced.inputs:
        if is_held(key):
            place = str(key).removeprefix(HELD)
            signature.held[add_input(plain_name(place).removeprefix("self.").lower(), key)] = place
        elif isinstance(key, str):
            signature.state[add_input(key, key)] = key
    outputs = traced.outputs()
    for position, tensor in enumerate(outputs):
        add_tensor(signature.outputs, f"out{position if len(outputs) > 1 else ''}", tensor)

    if not outputs and not traced.changed:
        raise Refusal("forward returns no tensor and changes none, so there is nothing to compute")
    if not signature.inputs:
        raise Refusal("it reads no tensor, and a problem needs at least one input")
    if max(len(signature.inputs), len(outputs)) > MAX_TENSORS:
        raise TooLarge(
            f"it reads {len(signature.inputs)} tensors and returns {len(outputs)}, and a problem "
            f"has at most {MAX_TENSORS} of each"
        )
    return signature


def precision_of(traced: Trace, target: str) -> str:
    types = traced.seen.computed_types | {t.dtype for t in traced.inputs.values() if t.dim() > 0}
    types |= {tensor.dtype for tensor in traced.outputs()} & {torch.float32, torch.float64}
    recurs = any(isinstance(part, torch.nn.RNNBase) for part in traced.instance.module.modules())
    uses_cudnn = recurs or "convolution" in traced.seen.operations
    multiplies = bool(traced.seen.operations & {"mm", "addmm", "bmm", "baddbmm"})
    return least_precision(types, target, uses_cudnn, multiplies)


def least_precision(
    types: set[torch.dtype], target: str, uses_cudnn: bool, multiplies: bool
) -> str:
    """The least precise arithmetic that PyTorch itself would use."""
    if torch.bfloat16 in types:
        return "bf16"
    if torch.float16 in types:
        return "fp16"
    if torch.float64 in types and torch.float32 not in types:
        return "fp64"
    uses_tf32 = (uses_cudnn and allows_tf32(torch.backends.cudnn)) or (
        multiplies and allows_tf32(torch.backends.cuda.matmul)
    )
    return "tf32" if target == "cuda" and uses_tf32 else "fp32"


def allows_tf32(backend: Any) -> bool:
    try:
        return bool(backend.allow_tf32)
    except RuntimeError:  # the file used PyTorch's newer switches, which then must be read instead
        return bool(getattr(backend, "conv", backend).fp32_precision == "tf32")
