"""What kind of operation a node of a lowered graph is."""

import operator
from typing import Any

import torch
from torch.fx import Node

PRODUCTS = {"linear", "addmm", "mm", "bmm", "baddbmm", "matmul", "einsum"}
CONVOLUTIONS = {"convolution", "conv1d", "conv2d", "conv3d"}
CONVOLUTIONS |= {"conv_transpose1d", "conv_transpose2d", "conv_transpose3d"}
ATTENTION = "scaled_dot_product_attention"
RECURRENCES = {"lstm", "gru", "rnn_tanh", "rnn_relu"}
HEAVY = PRODUCTS | CONVOLUTIONS | RECURRENCES | {ATTENTION}
CASTS = {"to", "type_as", "_to_copy"}
# Operations that write to an argument, though their schemas do not say so, if this one is true.
HIDDEN_WRITES = {"batch_norm": "training", "instance_norm": "use_input_stats"}
# An operation that can draw random numbers does not if one of these arguments is false or 0.
RANDOM_SWITCHES = ("train", "training", "dropout_p", "dropout")
# Each operation that may read integers: that argument, and the tensor and axis that it indexes.
INDICES = {
    "embedding": ("indices", "weight", 0),
    "cross_entropy_loss": ("target", "self", 1),
    "nll_loss_nd": ("target", "self", 1),
}
FLOATS = {torch.float64, torch.float32, torch.float16, torch.bfloat16}
MAX_AXES = 8


def is_aten(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target.namespace == "aten"


def name_of(node: Node) -> str:
    """Empty unless it is one of PyTorch's own operations."""
    return str(node.target.overloadpacket.__name__) if is_aten(node) else ""


def value_of(node: Node) -> Any:
    return node.meta.get("val")


def is_tensor(node: Node) -> bool:
    return isinstance(value_of(node), torch.Tensor)


def is_size(node: Node) -> bool:
    return isinstance(value_of(node), int | torch.SymInt)


def tensors_of(node: Node) -> list[torch.Tensor]:
    value = value_of(node)
    values = value if isinstance(value, list | tuple) else [value]
    return [each for each in values if isinstance(each, torch.Tensor)]


def arguments_of(node: Node) -> dict[str, Any]:
    """By name, with the defaults."""
    parameters = node.target._schema.arguments
    defaults = {each.name: each.default_value for each in parameters if each.has_default_value()}
    given = {each.name: value for each, value in zip(parameters, node.args, strict=False)}
    return defaults | given | dict(node.kwargs)


def is_part(node: Node) -> bool:
    """Whether it picks one of an operation's several results."""
    return node.target is operator.getitem and isinstance(node.args[0], Node)


def is_view(node: Node) -> bool:
    """Also true of `reshape` and `contiguous`, which may copy."""
    if is_part(node):
        return is_view(node.args[0])
    return is_aten(node) and node.target.is_view and name_of(node) not in CASTS


def base_of(node: Node) -> Node:
    return base_of(node.args[0]) if is_view(node) else node


def writes(node: Node) -> bool:
    if not isinstance(node.target, torch._ops.OpOverload):
        return False
    if switch := HIDDEN_WRITES.get(name_of(node)):
        named = arguments_of(node)
        return bool(named[switch]) and named["running_mean"] is not None
    return bool(node.target._schema.is_mutable)


def is_random(node: Node) -> bool:
    if not is_aten(node) or torch.Tag.nondeterministic_seeded not in node.target.tags:
        return False
    named = arguments_of(node)
    return all(named[switch] for switch in RANDOM_SWITCHES if switch in named)


def has_effect(node: Node) -> bool:
    """Whether other operations must stay on their side of it, as of a change to the grad mode."""
    if node.op != "call_function" or is_part(node):
        return False
    if is_aten(node):
        return writes(node)
    return not isinstance(value_of(node), (int, float, torch.SymInt, torch.SymFloat, torch.SymBool))


def is_weight(node: Node) -> bool:
    """A parameter or buffer of the model, or a view or a cast of one."""
    base = base_of(node)
    return is_weight(base.args[0]) if name_of(base) == "to" else "weight" in base.meta


def needs_gradient(node: Node) -> bool:
    return bool(node.meta.get("needs_gradient"))


def is_plain(tensor: torch.Tensor) -> bool:
    """Whether a problem can have a tensor of its shape."""
    sizes = [size for size in tensor.shape if not isinstance(size, int)]
    return (
        tensor.layout == torch.strided
        and tensor.dim() <= MAX_AXES
        and all(size != 0 for size in tensor.shape if isinstance(size, int))
        and all(size.node.has_hint() for size in sizes)
    )


def obstacle(node: Node) -> str:
    """Why an operation cannot be in a region. Empty if it can."""
    if is_part(node):
        return obstacle(node.args[0])
    if not is_aten(node):
        return "it is not one of PyTorch's own operations"
    if writes(node):
        return "it changes a tensor in place"
    if is_random(node):
        return "it draws random numbers"
    if name_of(node) in RECURRENCES | {ATTENTION} and needs_gradient(node):
        return "its backward pass is left to PyTorch"
    inputs = [each for each in node.all_input_nodes if not is_size(each)]
    results = tensors_of(node)
    if not inputs or not results or not all(map(is_tensor, inputs)) or "empty" in name_of(node):
        return "it does not compute a tensor from tensors"
    tensors = [*map(value_of, inputs), *results]
    if not all(map(is_plain, tensors)):
        return "it has a tensor that is empty, sparse, or of a shape that depends on values"
    if len({tensor.device for tensor in tensors}) > 1:
        return "its tensors are on several devices"
    # A kernel may rely on an integer's range, which only these operations make known.
    index = arguments_of(node)[INDICES[name_of(node)][0]] if name_of(node) in INDICES else None
    types = {value_of(each).dtype for each in inputs if each is not index}
    if not types <= FLOATS | {torch.bool} or any(each.dtype not in FLOATS for each in results):
        return "it works on integers, or gives a mask"
    return ""
