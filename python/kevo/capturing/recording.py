"""A Dynamo backend that notes each call of each region."""

import functools
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from ..graphs.lowering import NotLowered, lower
from ..graphs.operations import arguments_of, is_aten, is_view, name_of, obstacle, tensors_of
from ..graphs.partition import find_regions
from ..graphs.region import Region, module_of
from ..manifest import Remark

Shapes = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Lengths:
    """Those of one call."""

    shapes: Shapes
    sizes: tuple[int, ...]

    def group(self) -> object:
        """Equal for calls whose lengths are within a factor of two."""
        return tuple((length - 1).bit_length() for shape in self.shapes for length in shape)


@dataclass
class Sample:
    """The first call of a group, which stands for all of them."""

    lengths: Lengths
    function: Callable[..., Any]  # the region, on the operands alone
    operands: list[torch.Tensor]
    result_strides: Shapes
    result_elements: int
    gradients: dict[int, torch.Tensor] = field(default_factory=dict)  # by result
    calls: int = 0


@dataclass
class Use:
    """An operand, or a view of one, as an argument of an operation."""

    operand: int
    operation: str
    role: str  # the argument's name
    arguments: dict[str, Any]  # all of the operation's


def uses_in(region: Region) -> list[Use]:
    uses = []
    for node in filter(is_aten, region.operations):
        named = arguments_of(node)
        for role, value in named.items():
            while isinstance(value, Node) and value not in region.operands and is_view(value):
                value = value.args[0]
            if isinstance(value, Node) and value in region.operands:
                uses.append(Use(region.operands.index(value), name_of(node), role, named))
    return uses


@dataclass
class Seen:
    """All the regions that have one key."""

    region: Region
    weights: dict[int, str]  # their names, by operand
    uses: list[Use]
    lengths: Counter[Lengths] = field(default_factory=Counter)
    samples: dict[object, Sample] = field(default_factory=dict)

    def modules(self) -> list[str]:
        owners = [name.rpartition(".")[0] for name in self.weights.values()]
        return list(dict.fromkeys(filter(None, owners))) or self.region.modules


class Recorder:
    def __init__(self, model: torch.nn.Module, join: bool) -> None:
        self.model, self.join = model, join
        self.seen: dict[str, Seen] = {}
        self.left_out: dict[tuple[str, str], Remark] = {}  # one of each kind
        self.untraced: list[Remark] = []

    def __call__(self, graph: GraphModule, example_inputs: list[Any]) -> Any:
        try:
            lowered = lower(graph, example_inputs, self.model)
        except NotLowered as why:
            node = why.node
            place = (module_of(node), str(node.target)) if node else ("", "")
            self.untraced.append(Remark(*place, str(why)))
            return graph
        self.note_obstacles(lowered)
        regions = find_regions(lowered, self.join)
        for region in regions:
            operands = enumerate(region.operands)
            weights = {i: node.meta["weight"] for i, node in operands if "weight" in node.meta}
            if region.key not in self.seen:
                self.seen[region.key] = Seen(region, weights, uses_in(region))
        for region in regions:
            region.replace(functools.partial(self.add_call, region))
        lowered.recompile()
        return lowered

    def note_obstacles(self, lowered: GraphModule) -> None:
        for node in lowered.graph.nodes:
            is_operation = isinstance(node.target, torch._ops.OpOverload) and not is_view(node)
            if not is_operation or not (reason := obstacle(node)):
                continue
            tensors = [
                [tensor for each in nodes for tensor in tensors_of(each)]
                for nodes in (node.all_input_nodes, [node])
            ]
            if all(any(tensor.is_floating_point() for tensor in each) for each in tensors):
                operation = name_of(node) or str(node.target)
                remark = Remark(module_of(node), operation, reason)
                self.left_out.setdefault((operation, reason), remark)

    def add_call(self, region: Region, graph: Graph) -> list[Node]:
        original, count = region.as_module(), len(region.operands)

        def recorded(*arguments: Any) -> Any:
            results = original(*arguments)
            self.note(region, list(arguments[:count]), arguments[count:], results)
            return results

        call = graph.call_function(recorded, (*region.operands, *region.size_nodes))
        places = range(len(region.results))
        return [graph.call_function(operator.getitem, (call, place)) for place in places]

    def note(self, region: Region, operands: list[torch.Tensor], given: Any, results: Any) -> None:
        seen = self.seen[region.key]
        values = dict(zip(region.size_nodes, given, strict=True))
        sizes = tuple(values.get(size, size) for size in region.sizes)
        lengths = Lengths(tuple(tuple(operand.shape) for operand in operands), sizes)
        seen.lengths[lengths] += 1
        if lengths.group() not in seen.samples:
            kept = [
                (x.detach() if i in seen.weights else x.detach().clone()).requires_grad_(
                    x.requires_grad and region.trained
                )
                for i, x in enumerate(operands)
            ]
            original = region.as_module()
            strides = tuple(result.stride() for result in results)
            elements = sum(result.numel() for result in results)
            sample = Sample(lengths, lambda *x: original(*x, *given), kept, strides, elements)
            seen.samples[lengths.group()] = sample
            for place, result in enumerate(results):
                if result.requires_grad:
                    result.register_hook(functools.partial(keep_gradient, sample, place))
        seen.samples[lengths.group()].calls += 1


def keep_gradient(sample: Sample, place: int, gradient: torch.Tensor | None) -> None:
    if gradient is not None:
        sample.gradients[place] = gradient.detach().clone()
