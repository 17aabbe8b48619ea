"""A captured region with its champions, and the function that stands for it in a graph."""

import operator
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from torch.fx import Graph, GraphModule, Node

from ..graphs.operations import needs_gradient, value_of
from ..graphs.region import Region
from ..manifest import Captured
from .orders import Order, hints, is_in_order, order_of, put_in_order
from .passes import Pair, Pass, Tensors, Trained


def forward_of(module: GraphModule) -> Callable[..., Any]:
    """Until its code is read, a module that is made under Dynamo has a slow stand-in for it."""
    _ = module.code
    forward: Callable[..., Any] = module.forward
    return forward


def reordered(tensors: Tensors, orders: dict[int, Order]) -> Tensors:
    return [put_in_order(x, orders[i]) if i in orders else x for i, x in enumerate(tensors)]


class Replacement:
    """`packages` has the built export of each problem that has a champion."""

    def __init__(self, captured: Captured, work: Path, packages: Mapping[str, Path]) -> None:
        self.captured, self.name = captured, captured.forward.problem
        self.passes = [Pass(part, work, packages.get(part.problem)) for part in captured.parts()]
        self.forward = self.passes[0]
        self.pair = Pair(captured, *self.passes) if captured.backward else None
        self.enabled = True  # a graph that is not compiled reads this on each call
        self.covered = self.uncovered = 0

    def covers(self, region: Region, target: str) -> bool:
        """What the answer depends on becomes a guard of the graph."""
        device = value_of(region.operands[0]).device
        return (
            device.type == target
            and all(each.runs_on(device) for each in self.passes)
            and self.captured.bind(region.shapes(), region.size_values()) is not None
        )

    def kept_constants(self, region: Region) -> list[Node]:
        """The graph's inputs whose prepared form can be kept. Empty if there is none."""
        nodes = [region.operands[i] for i in self.forward.constants]
        orders = [self.forward.input_orders[i] for i in self.forward.constants]
        are_own = all(node.op == "placeholder" for node in nodes)
        are_ready = all(map(is_in_order, map(value_of, nodes), orders))
        prepares = self.forward.kernel is not None and self.forward.kernel.prepared_bytes > 0
        return nodes if prepares and are_own and are_ready else []

    def function_for(self, region: Region) -> Callable[..., Any]:
        """It takes the operands and then the size nodes, and returns the results."""
        original, count = forward_of(region.as_module()), len(region.operands)
        operands, results = map(value_of, region.operands), map(value_of, region.results)
        before = {
            i: order
            for i, (x, order) in enumerate(zip(operands, self.forward.input_orders, strict=True))
            if not is_in_order(x, order)
        }
        after = {  # the views that follow rely on the original's strides
            i: order_of(hints(x.stride()))
            for i, (x, order) in enumerate(zip(results, self.forward.output_orders, strict=False))
            if not is_in_order(x, order)
        }
        differentiable = [needs_gradient(node) for node in region.results]

        def trained(inputs: Tensors) -> Any:
            return Trained.apply(self.pair, differentiable, *inputs)

        run = trained if self.pair else self.forward.function(bool(self.kept_constants(region)))

        def champion(*arguments: Any) -> Any:
            if not self.enabled:
                return original(*arguments)
            outputs = run(reordered(arguments[:count], before) if before else arguments[:count])
            return reordered(outputs, after) if after else outputs

        return champion

    def replace(self, region: Region) -> None:
        function = self.function_for(region)

        def build(graph: Graph) -> list[Node]:
            call = graph.call_function(function, (*region.operands, *region.size_nodes))
            return [
                graph.call_function(operator.getitem, (call, i)) for i in range(len(region.results))
            ]

        region.replace(build)
