"""A region's forward and backward passes, as functions of tensors."""

import importlib.util
import runpy
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from ..manifest import Captured, Part
from .orders import order_in, put_in_order

Tensors = Sequence[torch.Tensor]


def load_kernel(package: Path) -> Any:
    """A built export's `Kernel`. The folder's name is that of no other kernel."""
    if package.name not in sys.modules:
        spec = importlib.util.spec_from_file_location(package.name, package / "__init__.py")
        assert spec and spec.loader
        module = sys.modules[package.name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[package.name]
            raise
    return sys.modules[package.name]._kernel


class Pass:
    """One problem. If it has no champion, as one half of a pair may not, its reference runs."""

    # If it is set, each call goes through it: `watcher(function, inputs)`.
    watcher: Callable[[Callable[..., Any], Tensors], Any] | None = None

    def __init__(self, part: Part, work: Path, package: Path | None) -> None:
        self.part, self.work = part, work
        self.kernel = load_kernel(package) if package else None
        self.input_orders = [order_in(part, tensor) for tensor in part.inputs]
        self.output_orders = [order_in(part, tensor) for tensor in part.outputs]
        self.constants = [i for i, tensor in enumerate(part.inputs) if tensor.constant]

    def runs_on(self, device: torch.device) -> bool:
        return self.kernel is None or bool(self.kernel.is_judged_device(device))

    def reference(self) -> Callable[..., Tensors]:
        function = runpy.run_path(str(self.work / self.part.problem / "reference.py"))["reference"]
        names = [tensor.name for tensor in self.part.inputs]

        def run(*inputs: torch.Tensor) -> Tensors:
            outputs = function(**dict(zip(names, inputs, strict=True)))
            listed = outputs if isinstance(outputs, tuple) else (outputs,)
            return tuple(map(put_in_order, listed, self.output_orders))

        return run

    def function(self, cached: bool) -> Callable[[Tensors], Tensors]:
        """`cached` keeps what the kernel prepares, for inputs that are the model's own weights."""
        if self.kernel is None:
            run = self.reference()
        else:
            operators = self.kernel.operators
            run = (operators.run_cached if cached else operators.run_copying).default

        def call(inputs: Tensors) -> Tensors:
            outputs = run(*inputs) if self.watcher is None else self.watcher(run, inputs)
            return outputs if isinstance(outputs, tuple) else (outputs,)

        return call


class Pair:
    """The two passes of a trained region."""

    def __init__(self, captured: Captured, forward: Pass, backward: Pass) -> None:
        self.reads, self.gradients = captured.backward_reads, captured.gradients
        self.forward, self.backward = forward.function(False), backward.function(False)
        self.orders, self.passed = backward.input_orders, captured.passed_gradients


class Trained(torch.autograd.Function):  # type: ignore[misc]
    """`differentiable` has an entry for each result. The other outputs are only saved."""

    @staticmethod
    def forward(ctx: Any, pair: Pair, differentiable: list[bool], *operands: torch.Tensor) -> Any:
        outputs = pair.forward(operands)
        known = {"operand": operands, "output": outputs}
        ctx.save_for_backward(*(known[kind][i] for kind, i in pair.reads if kind in known))
        ctx.pair, ctx.operand_count = pair, len(operands)
        results = tuple(outputs[: len(differentiable)])
        ctx.mark_non_differentiable(*(x for i, x in enumerate(results) if not differentiable[i]))
        return results

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        if torch.is_grad_enabled():
            raise RuntimeError(
                "a champion has no second derivative. For create_graph=True, unpatch the model"
            )
        pair, saved = ctx.pair, iter(ctx.saved_tensors)
        inputs = [
            put_in_order(gradients[i], order) if kind == "gradient" else next(saved)
            for (kind, i), order in zip(pair.reads, pair.orders, strict=True)
        ]
        found = dict(zip(pair.gradients, pair.backward(inputs), strict=True))
        found |= {operand: gradients[result] for operand, result in pair.passed}
        return None, None, *(found.get(i) for i in range(ctx.operand_count))
