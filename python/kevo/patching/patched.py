"""Sends a model's calls through the graphs that hold its champions, and takes that back."""

import functools
import uuid
import warnings
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import Any

import torch
import torch._inductor
from torch._dynamo.symbolic_convert import InstructionTranslator
from torch.fx import GraphModule

from ..graphs.tracing import Backend, Function, compiled
from ..manifest import Manifest
from .caches import empty_static_layers, fix_addresses
from .replacement import Replacement
from .rewriting import PatchedGraph, rewrite

ALIGNMENT = {"cpu": 16, "cuda": 256}
OWN_FORWARD = "_forward_before_kevo"  # of a module whose forward something else had replaced

patches: "weakref.WeakValueDictionary[str, Patch]" = weakref.WeakValueDictionary()


@dataclass
class Counts:
    """`covered` and `uncovered` count each region's calls, by the name of its problem."""

    calls: int  # of the model
    calls_without_champion: int
    covered: dict[str, int]
    uncovered: dict[str, int]


def inductor(mode: bool | str) -> Backend | None:
    if mode is False:
        return None
    modes = torch._inductor.list_mode_options()
    if mode is not True and mode not in modes:
        raise ValueError(f"compile must be False, True, or one of {', '.join(modes)}")
    options = {} if mode is True else torch._inductor.list_mode_options(mode)
    return functools.partial(torch._inductor.compile, options=options)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def join_compilation(token: str) -> bool:
    """The caller's own torch.compile traces through ours, and would ignore its backend. Dynamo runs
    this while it traces, and guards the token."""
    patch, output = patches[token], InstructionTranslator.current_tx().output
    if getattr(output.compiler_fn, "token", None) != token:
        patch.callers_backend = output.compiler_fn
        output.compiler_fn = patch.backend(output.compiler_fn)
    return True


def call_own_forward(module: torch.nn.Module, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(module, OWN_FORWARD)(*args, **kwargs)


def with_own_code(function: Function) -> Function:
    """Dynamo counts its traces of a code object, and past a limit stops for good. Those of other
    patches must not count."""
    if not isinstance(function, FunctionType):
        return function
    code, defaults = function.__code__.replace(), function.__defaults__
    twin = FunctionType(code, function.__globals__, None, defaults, function.__closure__)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


class Patch:
    def __init__(
        self,
        model: torch.nn.Module,
        manifest: Manifest,
        replacements: Sequence[Replacement],
        compile: bool | str = False,
    ) -> None:
        self.model, self.manifest, self.replacements = model, manifest, replacements
        check_model(model, manifest)
        self.then = inductor(compile)
        self.callers_backend: Backend | None = None
        self.calls = self.calls_without_champion = 0
        self.token = uuid.uuid4().hex
        patches[self.token] = self
        self.norms = [m for m in model.modules() if getattr(m, "track_running_stats", False)]
        self.forwards: dict[str, Function] = {}
        self.callers: weakref.WeakSet[torch.nn.Module] = weakref.WeakSet()  # deep copies too

    def backend(self, then: Backend | None) -> Backend:
        def make(lowered: GraphModule) -> PatchedGraph:
            return PatchedGraph(lowered, self.replacements, self.manifest)

        def kevo(graph: GraphModule, example_inputs: list[Any]) -> Function:
            if not self.replacements:
                return then(graph, example_inputs) if then else graph.forward
            owners = torch.nn.ModuleList([self.model, *self.callers])  # of the weights
            run = rewrite(graph, example_inputs, owners, make, then)

            def run_and_forget(*inputs: Any) -> Any:
                try:
                    return run(*inputs)
                finally:
                    self.forget_statistics()

            return run_and_forget if self.norms else run

        kevo.token = self.token  # type: ignore[attr-defined]
        return kevo

    def forget_statistics(self) -> None:
        """PyTorch does not count a training batch norm's writes to its running statistics."""
        if any(norm.training for norm in self.norms):
            for replacement in self.replacements:
                if kernel := replacement.forward.kernel:
                    kernel.cache.forget(*kernel.cache.entries)

    def covered(self) -> int:
        return sum(each.covered for each in self.replacements)

    def count_call(self, covered_before: int) -> None:
        self.calls += 1
        if self.covered() > covered_before:
            return
        self.calls_without_champion += 1
        is_first = self.calls_without_champion == 1 and covered_before == 0
        if is_first and self.replacements and torch.is_grad_enabled() != self.manifest.train:
            captured = "with train=True" if self.manifest.train else "for use under torch.no_grad()"
            warnings.warn(f"no champion ran, as the model was captured {captured}", stacklevel=5)

    def forward_for(self, module: torch.nn.Module) -> Function:
        """It takes the module, so that a deep copy of the model runs on its own weights."""
        original = call_own_forward if "forward" in vars(module) else type(module).forward
        original = with_own_code(original)
        alone, token = compiled(original, self.backend(self.then)), self.token
        # This runs only if the caller's torch.compile cannot trace the whole of forward.
        in_parts = torch.compile(
            original, backend=lambda *given: self.backend(self.callers_backend)(*given)
        )

        @functools.wraps(type(module).forward)  # Hugging Face's generate reads the signature
        def forward(module: torch.nn.Module, /, *args: Any, **kwargs: Any) -> Any:
            if torch.compiler.is_dynamo_compiling():
                join_compilation(token)
                return in_parts(module, *args, **kwargs)
            self.callers.add(module)
            covered_before = self.covered()
            new_layers = empty_static_layers((*args, *kwargs.values()))
            result = alone(module, *args, **kwargs)
            fix_addresses(new_layers)
            self.count_call(covered_before)
            return result

        forward.kevo_patch = self  # type: ignore[attr-defined]
        return forward

    def align_weights(self) -> None:
        """Weights that are mapped from a file may lie anywhere, and each call would copy them."""
        for weight in (*self.model.parameters(), *self.model.buffers()):
            is_plain = type(weight) in (torch.Tensor, torch.nn.Parameter) and not weight.is_sparse
            if is_plain and weight.data_ptr() % ALIGNMENT[self.manifest.target] != 0:
                with torch.inference_mode(weight.is_inference()):
                    weight.data = weight.detach().clone()

    def install(self) -> None:
        unpatch(self.model)
        if self.replacements:
            self.align_weights()
        for name in self.manifest.entries if self.replacements or self.then else ():
            module = self.model.get_submodule(name)
            if name not in self.forwards:
                self.forwards[name] = self.forward_for(module)
            if "forward" in vars(module):
                setattr(module, OWN_FORWARD, module.forward)
            module.forward = MethodType(self.forwards[name], module)


def patch_of(module: torch.nn.Module) -> Patch | None:
    return getattr(vars(module).get("forward"), "kevo_patch", None)


def unpatch(model: torch.nn.Module) -> torch.nn.Module:
    """Makes the model run in PyTorch alone again, and returns it."""
    for module in filter(patch_of, model.modules()):
        del module.forward
        if OWN_FORWARD in vars(module):
            module.forward = vars(module).pop(OWN_FORWARD)
    return model


def counts(model: torch.nn.Module) -> Counts:
    """How often champions have run since the model was patched."""
    patch = next(filter(None, map(patch_of, model.modules())), None)
    if patch is None:
        return Counts(0, 0, {}, {})
    return Counts(
        patch.calls,
        patch.calls_without_champion,
        {each.name: each.covered for each in patch.replacements},
        {each.name: each.uncovered for each in patch.replacements},
    )


def check_model(model: torch.nn.Module, manifest: Manifest) -> None:
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    if hasattr(model, "_orig_mod"):
        raise ValueError("patch the model first, and then give it to torch.compile")
    modules = dict(model.named_modules(remove_duplicate=False))
    if missing := [name for name in manifest.entries if name not in modules]:
        raise ValueError(f"the model has no {missing[0]}, as the captured {manifest.model} had")
