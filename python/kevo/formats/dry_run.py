"""Runs PyTorch code at its real sizes in no time, and notes what it does.

Small tensors are real, since they hold the lengths that code branches on. Large ones are meta
tensors, which have a shape and no values.
"""

import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx.experimental import _config as meta_config
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from ..importer.trace import tensors_in, written_by

MAX_REAL_ELEMENTS = 1 << 16

# The range from which a tensor's elements were drawn, each on its own.
Drawn = tuple[float, float]
ANYWHERE: Drawn = (-math.inf, math.inf)
UNSET: Drawn = (math.inf, -math.inf)
DRAWS = {
    "randn": ANYWHERE,
    "normal": ANYWHERE,
    "zeros": ANYWHERE,  # a placeholder, as for a bias; a kernel must not count on it
    "ones": (0.25, 2.0),
    "rand": (0.0, 1.0),
    "empty": UNSET,
}


def meta_bincount(x: torch.Tensor, weights: Any = None, minlength: int = 0) -> Any:
    return x.new_empty(max(minlength, 1), dtype=torch.int64)


def meta_geqrf(x: torch.Tensor) -> Any:
    return x.new_empty(x.shape), x.new_empty((*x.shape[:-2], min(x.shape[-2:])))


# PyTorch cannot do these on meta tensors.
WITHOUT_META: dict[str, Callable[..., Any]] = {"bincount": meta_bincount, "geqrf": meta_geqrf}


class TooLong(Exception):
    pass


@dataclass
class Use:
    """Of a storage."""

    read: bool = False  # while it still had some of its first values
    changed: bool = False
    overwritten: int = 0  # bytes


def as_meta(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to("meta")


class DryRun(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, max_operations: float = math.inf, guess: int = 1) -> None:
        super().__init__()
        self.max_operations = max_operations
        self.guess = guess  # for a value that is read from a meta tensor
        self.has_guessed = False
        self.count = 0
        self.operations: set[str] = set()
        self.draws_randomly = False
        self.uses_tf32 = False
        self.peak_elements = 0
        self.draws: weakref.WeakKeyDictionary[Any, Drawn | None] = weakref.WeakKeyDictionary()
        self.uses: weakref.WeakKeyDictionary[Any, Use] = weakref.WeakKeyDictionary()

    def call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        torch.manual_seed(self.guess)
        with meta_config.patch(meta_nonzero_assume_all_nonzero=True), self:
            return function(*args, **kwargs)

    def drawn(self, tensor: torch.Tensor) -> Drawn | None:
        """None if its values may have a structure, which another draw would break."""
        return self.draws.get(tensor.untyped_storage())

    def use_of(self, tensor: torch.Tensor) -> Use:
        return self.uses.setdefault(tensor.untyped_storage(), Use())

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        self.count += 1
        if self.count > self.max_operations:
            raise TooLong(f"it runs over {self.max_operations} operations")
        if function.is_view:
            return function(*args, **kwargs)
        name = function.overloadpacket.__name__
        operands, written = tensors_in((args, kwargs)), written_by(function, args, kwargs)
        result = self.compute(function, args, kwargs, operands, written)
        self.note_uses(name, operands, written)
        results = tensors_in(result)
        for tensor in written or results:
            self.draws[tensor.untyped_storage()] = self.drawn_by(name, args, operands, tensor)
        self.peak_elements = max(self.peak_elements, sum(t.numel() for t in operands + results))
        self.operations.add(name)
        # Attention has the tag for a dropout that it may not do.
        is_random = torch.Tag.nondeterministic_seeded in function.tags and "attention" not in name
        self.draws_randomly |= is_random and name != "uniform_"  # as a new layer's weights are
        self.uses_tf32 |= name == "convolution" and torch.backends.cudnn.allow_tf32
        return result

    def compute(
        self, function: Any, args: Any, kwargs: Any, operands: list[Any], written: list[Any]
    ) -> Any:
        def on(device: str) -> dict[str, Any]:
            return {"device": torch.device(device)} if "device" in kwargs else {}

        is_real = not any(tensor.is_meta for tensor in operands)
        keeps_size = torch.Tag.pointwise in function.tags and len(operands) == 1
        if is_real and (written or keeps_size):
            return function(*args, **kwargs)
        meta_args, meta_kwargs = tree_map_only(torch.Tensor, as_meta, (args, kwargs | on("meta")))
        if "generator" in meta_kwargs:
            meta_kwargs["generator"] = None
        try:
            result = function(*meta_args, **meta_kwargs)
        except (RuntimeError, NotImplementedError):
            if is_real:
                return function(*args, **kwargs | on("cpu"))
            name = function.overloadpacket.__name__
            if name in WITHOUT_META:
                return WITHOUT_META[name](*meta_args, **meta_kwargs)
            if name != "_local_scalar_dense":
                raise
            self.has_guessed = True
            return torch.tensor(self.guess).to(args[0].dtype).item()
        is_small = all(tensor.numel() <= MAX_REAL_ELEMENTS for tensor in tensors_in(result))
        if is_real and is_small and "scaled_mm" not in function.__name__:
            return function(*args, **kwargs | on("cpu"))
        return written[0] if written and torch.is_tensor(result) else result

    def note_uses(self, name: str, operands: list[Any], written: list[Any]) -> None:
        replaces = name in ("copy_", "fill_", "zero_")
        wants_shape = name.endswith("_like") or name.startswith("new_")
        for tensor in operands[1 if replaces or wants_shape else 0 :]:
            use = self.use_of(tensor)
            use.read |= use.overwritten < tensor.untyped_storage().nbytes()
        for tensor in written:
            self.use_of(tensor).changed = True
            self.use_of(tensor).overwritten += replaces * tensor.numel() * tensor.element_size()

    def drawn_by(self, name: str, args: Any, operands: list[Any], result: Any) -> Drawn | None:
        kind = name.removesuffix("_like").strip("_")
        if kind == "empty":
            return UNSET
        is_whole = result.numel() * result.element_size() == result.untyped_storage().nbytes()
        if not is_whole or not result.is_floating_point():
            return None
        if kind == "uniform":
            return float(args[1] if len(args) > 1 else 0), float(args[2] if len(args) > 2 else 1)
        if kind in DRAWS:
            return DRAWS[kind]
        before = self.drawn(operands[0]) if len(operands) == 1 else None
        keeps_freedom = before == ANYWHERE and kind in ("mul", "div", "add", "sub")
        return before if keeps_freedom or kind in ("to_copy", "clone") else None
