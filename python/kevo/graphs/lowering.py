"""From one of Dynamo's graphs to ATen operations above autograd, in one spelling.

At that level attention and linear layers are still single operations, the same on every device.
"""

import itertools
from typing import Any

import torch
from torch._guards import detect_fake_mode
from torch.fx import GraphModule, Interpreter, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.traceback import preserve_node_meta

from .simplifying import simplify


class NotLowered(Exception):
    """The graph must run as it is."""

    def __init__(self, reason: str, node: Node | None) -> None:
        super().__init__(reason)
        self.node = node


class Replay(Interpreter):  # type: ignore[misc]
    current: Node | None = None

    def run_node(self, node: Node) -> Any:
        self.current = node
        return super().run_node(node)


def refuse_transforms(graph: GraphModule) -> None:
    """Tracing through them would drop their meaning, such as a custom backward pass."""
    for node in graph.graph.nodes:
        is_transform = "functorch" in str(getattr(node.target, "__module__", ""))
        if is_transform or isinstance(node.target, torch._ops.HigherOrderOperator):
            raise NotLowered("its graph has an operation that takes a function", node)


def lower(graph: GraphModule, example_inputs: list[Any], model: torch.nn.Module) -> GraphModule:
    """For use inside a Dynamo backend. A weight's placeholder gets its name as meta["weight"]."""
    refuse_transforms(graph)
    mode = detect_fake_mode(example_inputs)
    fakes = [mode.from_tensor(x) if isinstance(x, torch.Tensor) else x for x in example_inputs]
    replay = Replay(graph)
    try:
        with mode, preserve_node_meta(), torch.set_grad_enabled(torch.is_grad_enabled()):
            lowered = make_fx(lambda *inputs: replay.run(*inputs), pre_dispatch=True)(*fakes)
    except Exception as error:  # tracing raises many kinds
        raise NotLowered(str(error).strip().split("\n")[0], replay.current) from error
    weights = itertools.chain(model.named_parameters(), model.named_buffers())
    names = {id(tensor): name for name, tensor in weights}
    placeholders = lowered.graph.find_nodes(op="placeholder")
    for node, given in zip(placeholders, example_inputs, strict=True):
        if id(given) in names:
            node.meta["weight"] = names[id(given)]
    simplify(lowered)
    return lowered
