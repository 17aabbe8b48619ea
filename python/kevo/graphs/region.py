"""A part of a graph that one kernel can replace."""

import functools
import hashlib
import re
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from .operations import (
    base_of,
    is_part,
    is_tensor,
    is_view,
    name_of,
    needs_gradient,
    value_of,
)
from .program import RESHAPES, Program

# A view's own meaning would be lost inside a region, or it depends on the strides.
FOREIGN_VIEWS = {"detach", "as_strided", "lift_fresh", "view_as_real", "view_as", "expand_as"}
CUTTING_VIEWS = {"slice", "select", "narrow"}


def module_of(node: Node) -> str:
    """The innermost module that ran it, as a path from the module whose call was traced."""
    stack = list(node.meta.get("nn_module_stack", {}).values())
    words = re.findall(r"\w+", re.sub(r"^\w(\[[^]]*\])+", "", stack[-1][0])) if stack else []
    return ".".join(word for word in words if word not in ("_modules", "slice", "None"))


def is_movable(view: Node, order: dict[Node, int], start: int) -> bool:
    """Whether a region repeats this view of an operand, which then has its own dense layout."""
    if is_part(view):
        return is_movable(view.args[0], order, start)
    if name_of(view) in FOREIGN_VIEWS or view.target is torch.ops.aten.view.dtype:
        return False
    if name_of(view) in CUTTING_VIEWS and base_of(view).op == "placeholder":
        return False  # as from a table of positions, where the place differs from call to call
    if name_of(view) in RESHAPES and name_of(view.args[0]) in ("mm", "addmm"):
        return False  # their rows are batch times sequence, and each dim must be an operand's axis
    return order[view] > start


class Region:
    """`operations` are in program order, and `start` is the place of the effect before them."""

    def __init__(
        self, operations: list[Node], order: dict[Node, int], start: int, joined: bool = False
    ) -> None:
        self.operations, self.joined = operations, joined
        self.graph: Graph = operations[0].graph
        own, inside = set(operations), set(operations)
        waiting = list(operations)
        while waiting:
            for node in waiting.pop().all_input_nodes:
                if node in inside or not is_view(node):
                    continue
                if base_of(node) in own or is_movable(node, order, start):
                    inside.add(node)
                    waiting.append(node)
        self.nodes = sorted(inside, key=order.__getitem__)

        def is_read_outside(node: Node) -> bool:
            return any(
                is_read_outside(user) if is_view(user) else user not in own for user in node.users
            )

        self.results = [node for node in operations if is_tensor(node) and is_read_outside(node)]
        self.trained = any(map(needs_gradient, self.results))
        self.program = Program(self.nodes, self.results)
        self.modules = list(dict.fromkeys(map(module_of, operations)))
        self.key = hashlib.sha256(repr(self.identity()).encode()).hexdigest()[:16]

    def identity(self) -> object:
        def form(node: Node) -> object:
            value = value_of(node)
            shape = str(list(value.shape)) if "weight" in node.meta else value.dim()
            return (value.dtype, shape, self.trained and needs_gradient(node))

        return (self.program.lines(), [form(node) for node in (*self.operands, *self.results)])

    @property
    def operands(self) -> list[Node]:
        return [current(node) for node in self.program.operands]

    @property
    def sizes(self) -> list[int | Node]:
        return self.program.sizes

    @property
    def size_nodes(self) -> list[Node]:
        return list(dict.fromkeys(size for size in self.sizes if isinstance(size, Node)))

    def shapes(self) -> list[tuple[Any, ...]]:
        return [tuple(value_of(node).shape) for node in self.program.operands]

    def size_values(self) -> list[Any]:
        return [value_of(size) if isinstance(size, Node) else size for size in self.sizes]

    @functools.cached_property
    def _original(self) -> GraphModule:
        graph, copies = Graph(), {}
        inputs = [*self.program.operands, *self.size_nodes]
        for place, node in enumerate(inputs):
            copies[node] = copies[current(node)] = graph.placeholder(f"x{place}")
        for node in self.nodes:
            copies[node] = graph.node_copy(node, copies.__getitem__)
        graph.output(tuple(copies[node] for node in self.results))
        return GraphModule(torch.nn.Module(), graph)

    def as_module(self) -> GraphModule:
        """It takes the operands and then the size nodes, and returns a tuple of the results."""
        return self._original

    def replace(self, build: Callable[[Graph], list[Node]]) -> None:
        """`build` adds the nodes that give the results. The region's own are removed."""
        self.as_module()  # while its nodes are as they were
        last = self.operations[-1]
        following = last.next
        with self.graph.inserting_before(following):
            new = build(self.graph)
        inside = set(self.operations)
        node = self.operations[0]
        while node is not last:  # views that are read later must follow the new results
            node, view = node.next, node
            if is_view(view) and base_of(view) in inside:
                following.prepend(view)
        for old, result in zip(self.results, new, strict=True):
            result.meta = old.meta | result.meta
            old.meta["replacement"] = result
            old.replace_all_uses_with(result, lambda user: user not in inside)
        for node in reversed(self.nodes):
            if not node.users:
                self.graph.erase_node(node)


def current(node: Node) -> Node:
    return node.meta.get("replacement", node)
