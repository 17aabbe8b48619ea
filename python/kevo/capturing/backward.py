"""The backward pass of a region as a problem, and what its forward pass saves for it.

Saved are the results of the heavy operations that the backward pass needs. It computes everything
else again from those and from the operands, which costs less than the memory traffic would. A pair
that recomputes saves nothing, and repeats the heavy operations too.
"""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._dynamo.source import ConstantSource
from torch._subclasses import FakeTensorMode
from torch.fx import GraphModule, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv

from ..graphs.operations import HEAVY, is_aten, is_part, is_size, name_of, needs_gradient, value_of
from ..graphs.program import Program
from ..graphs.simplifying import simplify
from ..importer import first_line
from ..importer.expressions import Point, express, probes
from ..manifest import Tensor
from . import LeftOut
from .draft import Case, Draft, as_python, dense_strides, dims_among, empty, type_name
from .recording import Sample, Seen

Read = tuple[str, int]


@dataclass
class Pair:
    forward: Draft  # with the saved tensors as further outputs
    backward: Draft
    reads: list[Read]
    gradients: list[int]
    passed: list[tuple[int, int]]  # as Captured.passed_gradients


class Substitute(torch.autograd.Function):  # type: ignore[misc]
    """The saved value, with the computed one's derivative."""

    @staticmethod
    def forward(context: Any, computed: torch.Tensor, saved: torch.Tensor) -> torch.Tensor:
        return saved.detach()

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return gradient, None


def trace(
    forward: Draft, heavy: list[str], tensors: list[Tensor], wanted: list[int], fed: list[int]
) -> tuple[GraphModule, dict[str, Any]]:
    """The gradients of the `wanted` operands, from `tensors`: the operands, the results of the
    `heavy` statements, and the gradients of the `fed` results. Also returns each dim's symbol."""
    statements = []
    for statement in forward.statements:
        name = statement.partition(" ")[0]
        statements += [statement] + [f"{name} = substitute({name}, saved['{name}'])"] * (
            name in heavy
        )
    substituted = replace(forward, statements=statements, notes=[])
    count = len(forward.inputs)

    def gradients(*inputs: torch.Tensor) -> Any:
        saved = dict(zip(heavy, inputs[count:], strict=False))
        results = substituted.function(substitute=Substitute.apply, saved=saved)(*inputs[:count])
        given = inputs[count + len(heavy) :]
        return torch.autograd.grad([results[i] for i in fed], [inputs[i] for i in wanted], given)

    shapes = ShapeEnv()
    dims = {}
    for name, hint in probes(forward.ranges())[0].items():
        symbol = shapes.create_symbol(hint, ConstantSource(name), DimDynamic.DYNAMIC)
        dims[name] = shapes.create_symintnode(symbol, hint=hint)
    # On the CPU, so that no operation of one kind of device is chosen. Without the Python
    # dispatcher, matmul in PyTorch 2.11 fixes the lengths.
    with FakeTensorMode(shape_env=shapes), enable_python_dispatcher(), torch.enable_grad():
        inputs = [empty(x, dims, "cpu").requires_grad_(i in wanted) for i, x in enumerate(tensors)]
        graph = make_fx(gradients)(*inputs)
    for node in graph.graph.nodes:
        if name_of(node) == "detach":
            node.replace_all_uses_with(node.args[0])
    simplify(graph)
    return graph, {name: dim.node._expr for name, dim in dims.items()}


def program_of(graph: GraphModule, results: list[Node]) -> Program:
    needed, nodes = set(results), []
    for node in reversed(graph.graph.nodes):
        if node in needed and not is_size(node) and (is_aten(node) or is_part(node)):
            needed |= set(node.all_input_nodes)
            nodes.append(node)
    return Program(nodes[::-1], results)


def size_expression(size: int | Node, symbols: dict[str, Any], points: list[Point]) -> str:
    value = value_of(size) if isinstance(size, Node) else size
    if isinstance(value, int):
        return str(value)
    at = [value.node.expr.subs({symbols[name]: point[name] for name in point}) for point in points]
    if found := express([int(each) for each in at], points):
        return as_python(found)
    raise LeftOut("no expression gives the lengths of its backward pass")


def check(pair: Pair, sample: Sample, case: Case, fed: list[int]) -> None:
    """The backward pass must give what autograd gives on the model's own tensors."""
    with torch.enable_grad():
        results = sample.function(*sample.operands)
    given = [sample.gradients.get(i, torch.zeros_like(results[i])) for i in fed]
    wanted = [sample.operands[i] for i in pair.gradients]
    expected = torch.autograd.grad([results[i] for i in fed], wanted, given)
    for got, right in zip(pair.backward.function()(*case.values), expected, strict=True):
        allowed = max(1e-3, 8 * torch.finfo(right.dtype).eps) * right.double().norm()
        if not (got.double() - right.double()).norm() <= allowed:
            raise LeftOut("its traced backward pass does not give autograd's gradients")


def backward_of(seen: Seen, forward: Draft, samples: list[Sample], recompute: bool) -> Pair:
    region, points = seen.region, probes(forward.ranges())
    wanted = [i for i, operand in enumerate(samples[0].operands) if operand.requires_grad]
    fed = [i for i, result in enumerate(region.results) if needs_gradient(result)]
    heavy = [
        f"t{i + 1}" for i, (n, _) in enumerate(region.program.templates) if name_of(n) in HEAVY
    ]
    heavy = [name for name in heavy if name in forward.returned or not recompute]
    forms = replace(forward, returned=heavy).measure(points) if heavy else []
    results = dict(zip(forward.returned, forward.outputs, strict=True))
    savable = [
        results.get(name) or Tensor(f"saved_{name}", type_name(dtype), shape, dense_strides(shape))
        for name, (dtype, shape) in zip(heavy, forms, strict=True)
    ]
    incoming = [replace(forward.outputs[i], name=f"grad_{forward.outputs[i].name}") for i in fed]
    tensors = [*forward.inputs, *savable, *incoming]
    try:
        graph, symbols = trace(forward, heavy, tensors, wanted, fed)
    except Exception as error:  # tracing raises many kinds
        raise LeftOut(f"its backward pass cannot be traced: {first_line(error)}") from error
    placeholders = graph.graph.find_nodes(op="placeholder")
    gradients = dict(zip(wanted, graph.graph.output_node().args[0], strict=True))
    given = dict(zip(placeholders[-len(fed) :], fed, strict=True))
    passed = [(i, given[node]) for i, node in gradients.items() if node in given]
    wanted = [i for i in wanted if gradients[i] not in given]
    if not wanted:
        raise LeftOut("its backward pass computes nothing")
    program = program_of(graph, [gradients[i] for i in wanted])
    if not set(program.operands) <= set(placeholders):
        raise LeftOut("its backward pass has a constant or an operation that is not PyTorch's own")
    inputs = [tensors[placeholders.index(node)] for node in program.operands]
    statements, returned = program.spelled(
        [tensor.name for tensor in inputs],
        [size_expression(size, symbols, points) for size in program.sizes],
    )
    for name, dim in forward.dims.items():
        if name not in dims_among(inputs, forward.ranges()):
            inputs.append(forward.inputs[dim.input])  # only for its length
    saved = {name: x for name, x in zip(heavy, savable, strict=True) if name not in results}
    saved = {name: tensor for name, tensor in saved.items() if tensor in inputs}
    forward = replace(
        forward,
        returned=forward.returned + list(saved),
        outputs=[*forward.outputs, *saved.values()],
    )
    places = {x.name: ("operand", i) for i, x in enumerate(forward.inputs)}
    places |= {x.name: ("output", i) for i, x in enumerate(forward.outputs)}
    places |= {x.name: ("gradient", i) for i, x in zip(fed, incoming, strict=True)}

    backward = Draft(dims_among(inputs, forward.ranges()), inputs, statements, returned, [])
    backward.outputs = [
        replace(forward.inputs[i], name=f"grad_{forward.inputs[i].name}") for i in wanted
    ]
    if [shape for _, shape in backward.measure(points)] != [x.shape for x in backward.outputs]:
        raise LeftOut("its traced backward pass does not hold at all lengths")
    backward.limits = forward.limits
    backward.positive = [x.name for x in inputs if x.name in forward.positive]
    pair = Pair(forward, backward, [places[tensor.name] for tensor in inputs], wanted, passed)
    for case, sample in zip(forward.cases, samples, strict=False):
        with torch.no_grad():
            outputs = forward.function()(*case.values)
            known = {
                "operand": case.values,
                "output": outputs,
                "gradient": [sample.gradients.get(i, 0 * x) for i, x in enumerate(outputs)],
            }
            backward.cases.append(replace(case, values=[known[kind][i] for kind, i in pair.reads]))
            check(pair, sample, backward.cases[-1], fed)
    return pair
