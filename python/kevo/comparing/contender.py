"""One way to run a model's calls: in a mode, and with some of its champions or none."""

import copy
import functools
import math
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from ..capturing.calls import Call, Subject, device_of, loss_of
from ..patching.patched import Patch, unpatch
from ..patching.replaying import CUDAGraph

WARM_UP = 3  # Dynamo traces again when a length changes, and a CUDA graph is recorded late
# A short model is run again and again, so that the host queues one call while the GPU runs another.
LEAST_SAMPLE_MS = 50
MOST_REPEATS = 32


@dataclass
class Step:
    """One call of an entry module. `generate` makes one for each token."""

    entry: str
    integers: list[torch.Tensor]  # among its arguments
    floats: list[torch.Tensor]  # among its results


@dataclass
class Results:
    steps: list[list[Step]] = field(default_factory=list)  # for each of the subject's calls
    tokens: list[list[torch.Tensor]] = field(default_factory=list)  # the integers that it returned
    gradients: dict[str, torch.Tensor] = field(default_factory=dict)  # summed over the calls


def tensors_in(value: Any, floating: bool) -> list[torch.Tensor]:
    leaves = [x for x in tree_leaves(value) if isinstance(x, torch.Tensor)]
    return [x.detach().clone() for x in leaves if x.is_floating_point() == floating]


@functools.cache
def stream_of(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


@contextmanager
def on_own_stream(device: torch.device) -> Iterator[None]:
    """One for all contenders. The default stream cannot be recorded, and autograd goes back to the
    stream on which it first met a weight."""
    if device.type != "cuda":
        yield
        return
    torch.cuda.synchronize(device)
    with torch.cuda.stream(stream_of(device)):
        yield
    torch.cuda.synchronize(device)


class Contender:
    """Several may share a patch that is not compiled, each with its own `enabled` regions."""

    def __init__(
        self,
        subject: Subject,
        train: bool,
        patch: Patch | None = None,
        enabled: Collection[str] = (),
        replayed: bool = False,
    ) -> None:
        self.subject, self.train, self.patch, self.enabled = subject, train, patch, enabled
        self.replayed = replayed  # timed as CUDA graphs of the calls
        self.device = device_of(subject.model, subject.calls)
        self.weights = {n: x for n, x in subject.model.named_parameters() if x.requires_grad}
        self.graphs: list[tuple[Any, Call]] = []  # each with the arguments that it reads
        self.repeats = 1

    @contextmanager
    def applied(self) -> Iterator[None]:
        if self.patch:
            self.patch.install()
            for replacement in self.patch.replacements:
                replacement.enabled = replacement.name in self.enabled
        try:
            with torch.set_grad_enabled(self.train), on_own_stream(self.device):
                yield
        finally:
            unpatch(self.subject.model)

    def fresh_calls(self) -> list[Call]:
        """A call may fill a cache among its arguments, and may sample."""
        torch.manual_seed(0)
        return copy.deepcopy(self.subject.calls)

    def run(self, call: Call) -> tuple[Any, tuple[torch.Tensor | None, ...]]:
        model, method = self.subject.model, self.subject.method
        if self.device.type == "cuda":
            torch.compiler.cudagraph_mark_step_begin()
        result = (model if method == "forward" else getattr(model, method))(
            *call.args, **call.kwargs
        )
        if not self.train:
            return result, ()
        weights = list(self.weights.values())
        return result, torch.autograd.grad(loss_of(result), weights, allow_unused=True)

    def warm_up(self) -> "Contender":
        with self.applied():
            for _ in range(WARM_UP):
                for call in self.fresh_calls():
                    self.run(call)
            if self.replayed and not self.graphs:
                self.graphs = [self.recorded(call) for call in self.fresh_calls()]
        self.repeats = min(math.ceil(LEAST_SAMPLE_MS / self.milliseconds()), MOST_REPEATS)
        return self

    def recorded(self, call: Call) -> tuple[Any, Call]:
        graph, stream = CUDAGraph(), stream_of(self.device)
        try:
            with torch.cuda.graph(graph, stream=stream):
                self.run(call)
        except RuntimeError:
            # Until a recording has ended well, PyTorch refuses to draw random numbers.
            with torch.cuda.graph(torch.cuda.CUDAGraph(), stream=stream):
                torch.zeros(1, device=self.device)
            raise
        return graph, call

    def now(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return time.perf_counter() * 1000

    def milliseconds(self) -> float:
        """That all the calls take, as the mean of the repeats."""
        with self.applied():
            repeats = range(0 if self.graphs else self.repeats)
            calls = [call for _ in repeats for call in self.fresh_calls()]
            start = self.now()
            for graph, _ in self.graphs * self.repeats:
                graph.replay()
            for call in calls:
                self.run(call)
            return (self.now() - start) / self.repeats

    def results(self, entries: list[str]) -> Results:
        found = Results()

        def recorder(entry: str) -> Callable[..., None]:
            def record(_: Any, args: Any, kwargs: Any, result: Any) -> None:
                step = Step(entry, tensors_in((args, kwargs), False), tensors_in(result, True))
                found.steps[-1].append(step)

            hook: Callable[..., None] = torch.compiler.disable(record)
            return hook

        with self.applied(), ExitStack() as hooks:
            for entry in entries:
                module = self.subject.model.get_submodule(entry)
                hooks.enter_context(module.register_forward_hook(recorder(entry), with_kwargs=True))
            for call in self.fresh_calls():
                found.steps.append([])
                result, gradients = self.run(call)
                found.tokens.append(tensors_in(result, False))
                for name, gradient in zip(self.weights, gradients, strict=False):
                    if gradient is not None:
                        wide = gradient.to(torch.promote_types(gradient.dtype, torch.float32))
                        found.gradients[name] = wide + found.gradients.get(name, 0)
        return found
