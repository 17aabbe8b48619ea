"""Runs a model with the references of its work folder in place of its regions."""

import contextlib
import operator
import runpy
from collections import Counter

import torch
from kevo.graphs import lowering, partition, tracing
from kevo.manifest import Manifest, evaluate


def function_of(folder, part):
    reference = runpy.run_path(f"{folder}/{part.problem}/reference.py")["reference"]

    def call(*tensors):
        results = reference(*(x.view(torch.uint8) if x.dtype == torch.bool else x for x in tensors))
        results = results if isinstance(results, tuple) else (results,)
        dims = {name: tensors[dim.input].size(dim.axis) for name, dim in part.dims.items()}
        laid_out = []
        for result, output in zip(results, part.outputs, strict=True):
            shape, strides = (
                [evaluate(x, dims) for x in y] for y in (output.shape, output.strides)
            )
            assert list(result.shape) == shape, (part.problem, output.name)
            laid_out.append(result.new_empty_strided(shape, strides).copy_(result))
        return tuple(laid_out)

    return call


def paired(folder, captured, results):
    forward, backward = (function_of(folder, part) for part in captured.parts())

    class Pair(torch.autograd.Function):
        @staticmethod
        def forward(context, *operands):
            outputs = forward(*operands)
            context.save_for_backward(*operands, *outputs)
            return outputs[:results]

        @staticmethod
        def backward(context, *gradients):
            count, saved = len(captured.forward.inputs), context.saved_tensors
            known = {"operand": saved[:count], "output": saved[count:], "gradient": gradients}
            found = backward(*(known[kind][index] for kind, index in captured.backward_reads))
            passed = {operand: gradients[result] for operand, result in captured.passed_gradients}
            found = dict(zip(captured.gradients, found, strict=True)) | passed
            return tuple(map(found.get, range(count)))

    return Pair.apply


@contextlib.contextmanager
def references_in(model, folder):
    """Gives the number of calls of each problem. None counts the regions that have none."""
    manifest, calls = Manifest.load(folder), Counter()
    by_key = {captured.key: captured for captured in manifest.regions}

    def substitute(region):
        captured, original, count = by_key.get(region.key), region.as_module(), len(region.operands)
        size_nodes = region.size_nodes
        if captured and captured.backward:
            function = paired(folder, captured, len(region.results))
        elif captured:
            function = function_of(folder, captured.forward)

        def call(*arguments):
            given = dict(zip(size_nodes, arguments[count:], strict=True))
            shapes = [x.shape for x in arguments[:count]]
            if (
                not captured
                or captured.bind(shapes, [given.get(x, x) for x in region.sizes]) is None
            ):
                calls[None] += 1
                return original(*arguments)
            calls[captured.forward.problem] += 1
            return function(*arguments[:count])

        def build(graph):
            node = graph.call_function(call, (*region.operands, *size_nodes))
            places = range(len(region.results))
            return [graph.call_function(operator.getitem, (node, place)) for place in places]

        region.replace(build)

    def backend(graph, inputs):
        try:
            lowered = lowering.lower(graph, inputs, model)
        except lowering.NotLowered:
            return graph
        for region in partition.find_regions(lowered, manifest.joined):
            substitute(region)
        lowered.graph.lint()
        lowered.recompile()
        return lowered

    torch.compiler.reset()
    undo = tracing.install(model, manifest.entries, backend)
    try:
        yield calls
    finally:
        undo()
