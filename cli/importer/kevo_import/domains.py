"""Finds, by running a small copy of the module, the values that its inputs may take.

An input gets a range only where the operation needs one. get_inputs() often draws from [0, 1), and
a kernel that is right only there, such as a copy in place of ReLU, must not pass.
"""

import torch

from . import Refusal
from .instance import Instance, as_tensors, build
from .sizes import GIB, miniature
from .source import Source
from .trace import Trace

Key = int | str
Ranges = dict[Key, tuple[float, float]]

VARIANCES = (0.0625, 4.0)
PROBABILITIES = (2.0**-20, 1.0)


def declared_ranges(full: Trace) -> Ranges:
    """Those that are known without a run."""
    ranges: Ranges = {}
    for key, tensor in full.inputs.items():
        if tensor.dtype == torch.bool:
            ranges[key] = (0, 1)
        elif isinstance(key, str) and key.endswith("running_var"):
            ranges[key] = VARIANCES
        elif key in full.instance.bounds and not tensor.is_floating_point():
            ranges[key] = full.instance.bounds[int(key)]
    return ranges


def own_range(tensor: torch.Tensor) -> tuple[float, float]:
    low, high = tensor.min().item(), tensor.max().item()
    if tensor.is_floating_point() and low >= 0 and high <= 1:
        return PROBABILITIES
    return (low / 2, high * 2) if tensor.is_floating_point() and low > 0 else (low, high)


class Probe:
    def __init__(self, instance: Instance, keys: list[Key]) -> None:
        self.instance = instance
        self.tensors = {key: value for key, value in instance.tensors().items() if key in keys}
        self.own = {key: tensor.detach().clone() for key, tensor in self.tensors.items()}
        self.floating = [key for key, tensor in self.own.items() if tensor.is_floating_point()]

    def run(self, values: dict[Key, torch.Tensor]) -> list[torch.Tensor]:
        for key, value in (self.own | values).items():
            self.tensors[key].data = value.clone()
        return [output.double() for output in as_tensors(self.instance.forward())]

    def draw(self, ranges: Ranges, scale: float = 1) -> dict[Key, torch.Tensor]:
        values = {}
        for key in self.floating:
            value = torch.empty(self.own[key].shape)
            value = value.uniform_(*ranges[key]) if key in ranges else value.normal_(0, scale)
            values[key] = value.to(self.own[key].dtype)
        return values

    def is_defined(self, ranges: Ranges) -> bool:
        try:
            return all(
                output.isfinite().all() for _ in range(3) for output in self.run(self.draw(ranges))
            )
        except (RuntimeError, ValueError, AssertionError):  # such as binary_cross_entropy's checks
            return False

    def needed_ranges(self, known: Ranges) -> Ranges:
        if self.is_defined(known):
            return known
        ranges = {key: own_range(self.own[key]) for key in self.floating} | known
        if not self.is_defined(ranges):
            raise Refusal(
                "forward gives NaN or infinity, or fails, on random tensors even within the ranges "
                "of its own. Its inputs need a structure that ranges cannot state: build that "
                "inside forward"
            )
        for key in [key for key in ranges if key not in known]:
            without = {other: ends for other, ends in ranges.items() if other != key}
            if self.is_defined(without):
                ranges = without
        return ranges

    def refuse_unfit(self, ranges: Ranges) -> None:
        def same(left: list[torch.Tensor], right: list[torch.Tensor]) -> bool:
            pairs = zip(left, right, strict=True)
            return all(torch.equal(a.nan_to_num(), b.nan_to_num()) for a, b in pairs)

        first = self.run({})
        if not same(first, self.run({})):
            raise Refusal(
                "forward draws random numbers even in evaluation mode, so it has no one right "
                "result. Pass the random values in as an argument"
            )
        others = [self.run(self.draw(ranges, scale)) for scale in (1, 0.01, 100)]
        if any(output.shape != first[i].shape for o in others for i, output in enumerate(o)):
            raise Refusal("the shape of its result depends on the inputs' values; pad it to one")
        if len(self.floating) == len(self.own) and all(same(first, other) for other in others):
            raise Refusal(
                "its result is the same whatever the inputs and parameters are, so a kernel that "
                "computes nothing would pass"
            )


def find_ranges(source: Source, full: Trace) -> Ranges:
    """Also refuses a module that cannot be judged."""
    ranges = declared_ranges(full)
    small = miniature(source)
    if small.bytes > 4 * GIB:  # its sizes are not at the top level; the judge will try it
        return ranges
    probe = Probe(build(small.source(), "cpu"), list(full.inputs))
    for key, tensor in probe.own.items():
        if key not in ranges and not tensor.is_floating_point():
            ranges[key] = own_range(tensor)
    ranges = probe.needed_ranges(ranges)
    probe.refuse_unfit(ranges)
    return ranges
