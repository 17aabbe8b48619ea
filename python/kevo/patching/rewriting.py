"""The Dynamo backend that puts champions into a graph."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch._inductor.config
from torch.fx import GraphModule

from ..graphs.lowering import NotLowered, lower
from ..graphs.partition import find_regions
from ..graphs.tracing import Backend, Function
from ..manifest import Manifest
from .fusing import fusing_small_kernels
from .replacement import Replacement, forward_of
from .replaying import under_way

REWRITTEN = "rewritten by kevo"


def call_instead(graph: GraphModule, function: Function) -> None:
    """Keeps the graph's inputs, among which Dynamo has marked the weights for CUDA graphs."""
    inputs = graph.graph.find_nodes(op="placeholder")
    count = len(graph.graph.output_node().args[0])
    for node in reversed(graph.graph.nodes):
        if node.op != "placeholder":
            graph.graph.erase_node(node)
    call = graph.graph.call_function(function, tuple(inputs))
    parts = [graph.graph.call_function(operator.getitem, (call, i)) for i in range(count)]
    graph.graph.output(tuple(parts))
    graph.recompile()


class PatchedGraph:
    def __init__(
        self, lowered: GraphModule, replacements: Sequence[Replacement], manifest: Manifest
    ) -> None:
        self.lowered = lowered
        self.covered: Counter[Replacement] = Counter()
        self.uncovered: Counter[Replacement] = Counter()
        self.constants: dict[Any, list[list[int]]] = {}  # by cache, each call's among the inputs
        self.is_replayed = False
        self.holdings: dict[Any, Any] = {}  # by cache; a CUDA graph reads them

        places = {node: i for i, node in enumerate(lowered.graph.find_nodes(op="placeholder"))}
        by_key = {each.captured.key: each for each in replacements}
        for region in find_regions(lowered, manifest.joined):
            if (replacement := by_key.get(region.key)) is None:
                continue
            if not replacement.covers(region, manifest.target):
                self.uncovered[replacement] += 1
                continue
            self.covered[replacement] += 1
            if nodes := replacement.kept_constants(region):
                assert replacement.forward.kernel
                calls = self.constants.setdefault(replacement.forward.kernel.cache, [])
                calls.append([places[node] for node in nodes])
            replacement.replace(region)
        lowered.graph.eliminate_dead_code()
        lowered.recompile()

    def traceable(self) -> Function:
        def patched(*inputs: Any) -> Any:
            self.is_replayed = torch._inductor.config.triton.cudagraphs  # set while Inductor traces
            return self.lowered.forward(*inputs)

        return patched

    def run(self, compiled: Function, inputs: Sequence[Any]) -> Any:
        for replacement, sites in self.covered.items():
            replacement.covered += sites * replacement.enabled
        for replacement, sites in self.uncovered.items():
            replacement.uncovered += sites
        if not self.is_replayed:
            if under_way.recording:
                under_way.recording.watch(self.constants)
            return compiled(*inputs)
        # A replay runs no Python, so the constants are checked and prepared before it.
        for cache, calls in self.constants.items():
            constants = [[inputs[i] for i in places] for places in calls]
            self.holdings[cache] = cache.hold(constants, self.holdings.get(cache))
        try:
            for cache, holding in self.holdings.items():
                cache.held.prepared = holding.prepared
            return compiled(*inputs)
        finally:
            for cache in self.holdings:
                cache.held.prepared = None


def rewrite(
    graph: GraphModule,
    example_inputs: list[Any],
    model: torch.nn.Module,
    make: Callable[[GraphModule], PatchedGraph],
    then: Backend | None,
) -> Function:
    """Hands the result to the backend `then`, if there is one."""

    def finished() -> Function:
        return then(graph, example_inputs) if then else forward_of(graph)

    if graph.meta.get(REWRITTEN):  # one patched module has called another
        return finished()
    try:
        patched = make(lower(graph, example_inputs, model))
    except NotLowered:
        return finished()
    # Now, since Dynamo guards their class, and would trace again if the first call changed it.
    for cache, calls in patched.constants.items():
        cache.track([example_inputs[i] for places in calls for i in places])
    if not patched.covered:
        compiled = finished()
    elif then:
        graph.meta[REWRITTEN] = True
        call_instead(graph, patched.traceable())
        with fusing_small_kernels():
            compiled = then(graph, example_inputs)
    else:
        compiled = forward_of(patched.lowered)
    return lambda *inputs: patched.run(compiled, inputs)
