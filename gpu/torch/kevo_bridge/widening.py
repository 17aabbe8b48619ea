"""Computes PyTorch code in float64 while it believes in its declared types.

Every floating tensor is held in float64, and remembers the type that it would have had. That keeps
what the code means by a type: its epsilon, its bits, and the roundings that it asks for.
"""

import weakref
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from .calls import Function

NARROW_TYPES = (torch.float32, torch.float16, torch.bfloat16)
CLASS_EPSILONS = {
    "fp64": 2.0**-52,
    "fp32": 2.0**-23,
    "tf32": 2.0**-10,
    "fp16": 2.0**-10,
    "bf16": 2.0**-7,
    "fp8": 2.0**-3,
}
CAST_METHODS = {
    "double": torch.float64,
    "float": torch.float32,
    "half": torch.float16,
    "bfloat16": torch.bfloat16,
}
ARITHMETIC = {"add", "sub", "rsub", "mul", "div", "truediv", "rdiv", "rtruediv", "radd", "rmul"}


@dataclass(frozen=True)
class Meaning:
    type: torch.dtype
    from_inputs: bool  # False if no floating input has gone into it, as for a table of angles


INTEGERS = Meaning(torch.float64, False)


def is_floating(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


def is_narrow(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype in NARROW_TYPES


def widened(value: Any) -> Any:
    return torch.float64 if isinstance(value, torch.dtype) and value in NARROW_TYPES else value


def storage_of(tensor: torch.Tensor) -> Any:
    try:
        return tensor.untyped_storage()
    except RuntimeError:  # a sparse tensor has none, nor has one inside torch.func
        return None


def with_type_defaults(name: str, args: Any, kwargs: dict[str, Any], dtype: torch.dtype) -> Any:
    """The arguments that PyTorch would take from the tensor's type, written out."""
    limits = torch.finfo(dtype)
    # rms_norm takes the epsilon of the type that it computes in.
    computed_in = torch.finfo(torch.float64 if dtype == torch.float64 else torch.float32)
    defaults = {
        "rms_norm": {(3, "eps"): computed_in.eps},
        "nan_to_num": {(2, "posinf"): limits.max, (3, "neginf"): limits.min},
    }.get(name, {})
    args = list(args)
    for (position, key), value in defaults.items():
        if position >= len(args) and kwargs.get(key) is None:
            kwargs = kwargs | {key: value}
        elif position < len(args) and args[position] is None:
            args[position] = value
    return args, kwargs


class Widening(TorchFunctionMode):  # type: ignore[misc]
    """Keeps two kinds of rounding, and drops all others.

    One is a cast to a type that is coarser than the precision class. The other is every step of a
    value that no floating input has gone into.
    """

    def __init__(self, declared: list[tuple[torch.Tensor, torch.dtype]], precision: str) -> None:
        super().__init__()
        self.class_epsilon = CLASS_EPSILONS[precision]
        self.unknown = Meaning(torch.float64 if precision == "fp64" else torch.float32, True)
        # By storage, which views share.
        self.meanings: weakref.WeakKeyDictionary[Any, Meaning] = weakref.WeakKeyDictionary()
        self.borrowed: list[tuple[torch.Tensor, torch.Tensor, int]] = []
        for tensor, dtype in declared:
            self.note(tensor, Meaning(dtype, True))

    def __exit__(self, *details: object) -> None:
        super().__exit__(*details)
        for tensor, own, version in self.borrowed:
            if tensor._version != version:
                own.copy_(tensor)
            tensor.data = own

    def borrow(self, tensor: torch.Tensor) -> None:
        """Widens until the end a tensor from outside the call, such as a constant of the file."""
        own = tensor.data
        self.borrowed.append((tensor, own, tensor._version))
        tensor.data = own.double()
        self.note(tensor, Meaning(own.dtype, False))

    def note(self, tensor: torch.Tensor, meaning: Meaning) -> None:
        if (storage := storage_of(tensor)) is not None:
            self.meanings[storage] = meaning

    def meaning_of(self, tensor: torch.Tensor) -> Meaning:
        storage = storage_of(tensor)
        return self.unknown if storage is None else self.meanings.get(storage, self.unknown)

    def type_of(self, tensor: torch.Tensor) -> torch.dtype:
        return self.meaning_of(tensor).type if tensor.dtype == torch.float64 else tensor.dtype

    def promoted_type(self, operands: list[torch.Tensor]) -> torch.dtype:
        deciding = [tensor for tensor in operands if tensor.dim() > 0] or operands
        types = {self.meaning_of(tensor).type for tensor in deciding}
        if types == {torch.float16, torch.bfloat16}:
            return torch.float32
        return min(types, key=lambda dtype: torch.finfo(dtype).eps)

    def __torch_function__(
        self, function: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        name = getattr(function, "__name__", "")
        for leaf in tree_leaves((args, kwargs)):
            if is_narrow(leaf):
                self.borrow(leaf)
        if function == torch.Tensor.dtype.__get__:
            return self.type_of(args[0])
        if name in ("__get__", "__set__"):
            return function(*args, **kwargs)
        named = [value for value in (*args, *kwargs.values()) if isinstance(value, torch.dtype)]
        if name == "view" and named:
            return self.reinterpret(args[0], named[0])
        if name in ("to", "type_as") and len(args) > 1 and is_floating(args[1]):
            return self.cast(args[0].to(args[1].device), self.type_of(args[1]))
        if name in CAST_METHODS:
            return self.cast(args[0], CAST_METHODS[name])
        if name in ("to", "type") and named and named[0] in CAST_METHODS.values():
            moved = function(*tree_map(widened, args), **tree_map(widened, kwargs))
            self.note(moved, self.meaning_of(args[0]) if is_floating(args[0]) else INTEGERS)
            return self.cast(moved, named[0])
        return self.compute(function, name.strip("_"), args, kwargs, named)

    def reinterpret(self, tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        bits = tensor.to(self.type_of(tensor)).view(dtype)
        return self.adopt(bits, is_floating(tensor) and self.meaning_of(tensor).from_inputs)

    def cast(self, tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        if dtype not in CAST_METHODS.values():
            return tensor.to(dtype)
        before = self.meaning_of(tensor) if is_floating(tensor) else INTEGERS
        if tensor.dtype == torch.float64 and before.type == dtype:
            return tensor
        is_meant = not before.from_inputs or torch.finfo(dtype).eps > self.class_epsilon
        result = (tensor.to(dtype) if is_meant else tensor).to(torch.float64, copy=True)
        self.note(result, Meaning(dtype, before.from_inputs))
        return result

    def adopt(self, result: Any, from_inputs: bool) -> Any:
        """Widens what PyTorch has computed in its own types."""
        if not is_floating(result):
            return result
        wide = result.double() if is_narrow(result) else result
        self.note(wide, Meaning(result.dtype, from_inputs))
        return wide

    def compute(
        self, function: Function, name: str, args: Any, kwargs: Any, named: list[torch.dtype]
    ) -> Any:
        operands = [leaf for leaf in tree_leaves((args, kwargs)) if is_floating(leaf)]
        if not operands:
            return mapped(lambda result: self.adopt(result, False), function(*args, **kwargs))
        floating = [dtype for dtype in named if dtype.is_floating_point]
        meaning = Meaning(
            floating[0] if floating else self.promoted_type(operands),
            any(self.meaning_of(tensor).from_inputs for tensor in operands),
        )
        args, kwargs = with_type_defaults(name, args, kwargs, meaning.type)
        is_rounded = not meaning.from_inputs and meaning.type in NARROW_TYPES
        if is_rounded and name in ARITHMETIC:
            args = [as_float32(value) if isinstance(value, float) else value for value in args]
        args, kwargs = tree_map(widened, (args, kwargs))
        versions = [tensor._version for tensor in operands]
        results = function(*args, **kwargs)
        for tensor, version in zip(operands, versions, strict=True):
            if meaning.from_inputs and tensor._version != version:
                self.note(tensor, Meaning(self.meaning_of(tensor).type, True))
        storages = [storage_of(tensor) for tensor in operands]

        def settled(result: Any) -> Any:
            if not is_floating(result) or any(storage_of(result) is known for known in storages):
                return result
            if is_narrow(result):
                return self.adopt(result, meaning.from_inputs)
            if is_rounded and result.dtype == torch.float64:
                result = result.to(meaning.type).double()
            self.note(result, meaning)
            return result

        return mapped(settled, results)


def as_float32(number: float) -> float:
    return float(torch.tensor(number, dtype=torch.float32, device="cpu"))


def mapped(change: Function, results: Any) -> Any:
    """Other results, such as a shape, pass as they are."""
    if any(map(is_floating, tree_leaves(results))):
        return tree_map(change, results)
    return results
