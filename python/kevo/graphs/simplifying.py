"""Rewrites that keep a graph's meaning, so that equal computations become equal regions."""

import torch
from torch.fx import GraphModule, Node

from .operations import (
    CASTS,
    HEAVY,
    arguments_of,
    base_of,
    has_effect,
    is_aten,
    is_part,
    is_random,
    is_tensor,
    is_view,
    name_of,
    needs_gradient,
    obstacle,
    tensors_of,
    value_of,
    writes,
)

aten = torch.ops.aten


def note_gradients(nodes: list[Node]) -> None:
    for node in nodes:
        if is_tensor(node) and getattr(node.meta.get("tensor_meta"), "requires_grad", False):
            node.meta["needs_gradient"] = True
            if is_part(node):
                node.args[0].meta["needs_gradient"] = True


def returns_its_input(node: Node) -> bool:
    name = name_of(node)
    if "dropout" in name and is_tensor(node):
        return not is_random(node) or arguments_of(node).get("p") == 0
    if name not in ("to", "type_as"):
        return False
    named, old, new = arguments_of(node), value_of(node.args[0]), value_of(node)
    is_same = (old.dtype, old.device) == (new.dtype, new.device)
    return is_same and not named.get("copy") and named.get("memory_format") is None


def respell_cast(node: Node) -> None:
    old, new = value_of(node.args[0]), value_of(node)
    is_plain = old.device == new.device and arguments_of(node).get("memory_format") is None
    if is_plain and old.dtype != new.dtype:
        node.target, node.args, node.kwargs = aten.to.dtype, (node.args[0], new.dtype), {}


def drop_empty_parts(node: Node) -> None:
    """A cache that grows by `cat` starts as an empty tensor."""
    parts = [part for part in node.args[0] if str(list(value_of(part).shape)) != "[0]"]
    if parts and all(value_of(part).dtype == value_of(node).dtype for part in parts):
        node.update_arg(0, parts)


def uses_autocast(nodes: list[Node]) -> bool:
    entered = [node for node in nodes if node.target is torch.amp.autocast_mode._enter_autocast]
    is_on = any(map(torch.is_autocast_enabled, ("cpu", "cuda")))
    return is_on or any(all(each is not False for each in node.args[2:3]) for node in entered)


def write_out_autocast(lowered: GraphModule) -> None:
    """It casts an operation's floating operands to the type of the result, and leaves no node."""
    casts: dict[tuple[Node, torch.dtype, bool], Node] = {}
    for node in list(lowered.graph.nodes):
        if has_effect(node):
            casts.clear()
        if is_part(node) or obstacle(node) or is_view(node) or name_of(node) in CASTS:
            continue
        dtype = tensors_of(node)[0].dtype
        if arguments_of(node).get("dtype") or not (name_of(node) in HEAVY or dtype.itemsize == 4):
            continue
        for old in filter(is_tensor, node.all_input_nodes):
            if value_of(old).dtype == dtype or not value_of(old).is_floating_point():
                continue
            key = (old, dtype, needs_gradient(node) and needs_gradient(old))
            if key not in casts:
                with lowered.graph.inserting_before(node):
                    casts[key] = lowered.graph.call_function(aten.to.dtype, (old, dtype))
                value = value_of(old).to(dtype)
                casts[key].meta = node.meta | {"val": value, "needs_gradient": key[2]}
            node.replace_input_with(old, casts[key])


def make_pure(node: Node, order: dict[Node, int]) -> None:
    """`x += y` is `x + y` if x was made in the graph, and nothing else can see it change."""
    target = node.args[0]
    packet = getattr(aten, name_of(node).removesuffix("_"), None)
    pure = getattr(packet, node.target._overloadname, None)
    if pure is None or torch.Tag.pointwise not in pure.tags or pure._schema.is_mutable:
        return
    if not is_aten(target) or target.target.is_view or writes(target):
        return
    others = [user for user in target.users if user is not node]
    if any(is_view(user) or writes(user) or order[user] > order[node] for user in others):
        return
    if all(value_of(x).dtype == value_of(node).dtype for x in node.all_input_nodes if is_tensor(x)):
        node.target = pure


def is_unused(node: Node) -> bool:
    if node.users or not (is_aten(node) or is_part(node)):
        return False
    if name_of(node) == "_assert_tensor_metadata":
        return True
    is_pure = not has_effect(node) and not is_random(node) and value_of(node) is not None
    return is_pure or (name_of(node) == "detach_" and not needs_gradient(node.args[0]))


def simplify(lowered: GraphModule) -> None:
    nodes = list(lowered.graph.nodes)
    note_gradients(nodes)
    for node in nodes:
        if returns_its_input(node):
            node.replace_all_uses_with(node.args[0])
        elif name_of(node) in CASTS:
            respell_cast(node)
        elif name_of(node) == "cat":
            drop_empty_parts(node)
    for node in reversed(nodes):
        if is_unused(node):
            lowered.graph.erase_node(node)
    if uses_autocast(list(lowered.graph.nodes)):
        write_out_autocast(lowered)
    order = {node: place for place, node in enumerate(lowered.graph.nodes)}
    for node in order:
        if name_of(node).endswith("_") and writes(node):
            make_pure(node, order)
        if is_aten(node) and writes(node) and node.args and isinstance(node.args[0], Node):
            base_of(node.args[0]).meta.pop("weight", None)  # a buffer that changes is state
    lowered.recompile()
