"""Registers an export as PyTorch operators, from its interface.json.

operator.cpp does the work, in operators whose names start with `_`. The public ones add what only
Python can do: they refuse derivatives, count writes, and raise NotCovered with the cause."""

import ctypes
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch
from torch.autograd import forward_ad

from .coverage import Coverage, NotCovered
from .fakes import register_fake
from .layouts import layout_of
from .no_backward import Refusal
from .prepared_cache import PreparedCache

CUDA_FAILURE = "failed in a CUDA call"  # as operator.cpp words it


@contextmanager
def passing_refusal() -> Iterator[None]:
    """A refused call has done nothing, so it may be made again. One that CUDA failed may not."""
    try:
        yield
    except RuntimeError as error:
        if CUDA_FAILURE in str(error):
            raise


def add_shortcut(operator: Any, launch: Callable[..., Any]) -> None:
    """Sends a call straight to `launch` if nothing could trace or differentiate it. Entering Python
    from the dispatcher would cost several times the rest. A refused call is made again the long
    way, which names the cause."""
    long_way, c = operator._op, torch._C
    overridden, modes, tracing = c._has_torch_function, c._len_torch_dispatch_stack, c._is_tracing
    transformed = c._are_functorch_transforms_active
    recording, require_gradients = c.is_grad_enabled, c._any_requires_grad

    def call(*arguments: Any, **named: Any) -> Any:
        if not (
            named
            or (recording() and require_gradients(*arguments))
            or forward_ad._current_level >= 0
            or overridden(arguments)
            or modes()
            or transformed()
            or tracing()
        ):
            try:
                return launch(*arguments)
            except (RuntimeError, AttributeError, IndexError) as error:  # or wrong arguments
                if CUDA_FAILURE in str(error):
                    raise
        return long_way(*arguments, **named)

    operator._op = call


class Kernel:
    """Defines torch.ops.PACKAGE: `run` and its variants, `covers`, and for constants `prepare`."""

    def __init__(self, package: str, folder: Path) -> None:
        interface = json.loads((folder / "interface.json").read_text("utf-8"))
        self.coverage = Coverage(interface)
        self.name, self.updated = interface["name"], self.coverage.updated
        self.operators = getattr(torch.ops, package)
        self.library = torch.library.Library(package, "DEF")
        self.prepared_bytes = 0
        self.cache = PreparedCache(self.prepare, self.coverage.cuda)
        self.load(package, ctypes.CDLL(str(folder / "kernels.so")), interface["schemas"])
        self.define(package, interface["schemas"])

    def load(self, package: str, compiled: ctypes.CDLL, schemas: dict[str, str]) -> None:
        def declared(name: str, schema: str) -> Callable[..., Any]:
            self.library.define(name + schema)
            self.library.impl(name, torch.library.fallthrough_kernel, "Autograd")
            call: Callable[..., Any] = getattr(self.operators, name).default._op
            return call

        coverage = self.coverage
        self.runs_here = compiled[f"kevo_{self.name}_runs_here"]
        self.launch = self.counting_writes(declared("_launch", schemas["run"]))
        if coverage.constants:
            self.launch_if_fresh = self.counting_writes(
                declared("_launch_if_fresh", schemas["run"])
            )
            self.fill_prepared = declared("_prepare", schemas["prepare"])
            dims = coverage.interface["fixed_dims"]
            spans = [layout_of(coverage.inputs[i], dims).span() for i in coverage.constants]
            compiled.kevo_torch_constants.restype = ctypes.c_size_t
            self.prepared_bytes = compiled.kevo_torch_constants(
                (ctypes.c_int64 * len(spans))(*spans)
            )
        compiled.kevo_torch_register.restype = ctypes.c_char_p
        pytorch = ctypes.c_void_p(ctypes.CDLL(torch._C.__file__)._handle)
        if missing := compiled.kevo_torch_register(pytorch, package.encode()):
            raise ImportError(
                f"{package} needs PyTorch 2.8 or later, built for {coverage.interface['target']}. "
                f"PyTorch {torch.__version__} has no working {missing.decode()}"
            )

    def define(self, package: str, schemas: dict[str, str]) -> None:
        """torch.library.custom_op would cost several times as much a call."""
        refusal = Refusal(self.library, package, self.name)
        fakes = {"prepare": self.fake_prepare, "covers": self.covers}
        tags = (torch.Tag.needs_exact_strides, torch.Tag.pt2_compliant_tag)
        cached = self.launch_cached if self.prepared_bytes > 0 else self.launch
        launches = {"run": self.launch, "run_copying": self.launch, "run_cached": cached}
        for name, schema in (schemas | dict.fromkeys(launches, schemas["run"])).items():
            self.library.define(name + schema, tags=tags)
            self.library.impl(name, getattr(self, name), "CompositeExplicitAutograd")
            register_fake(self.library, name, fakes.get(name, self.coverage.empty_outputs))
        for name, launch in launches.items():
            refusal.guard(name, self.updated)
            add_shortcut(getattr(self.operators, name).default, launch)

    def counting_writes(self, launch: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            results = launch(*arguments)
            torch._C._increment_version([arguments[index] for index in self.updated])
            return results

        return call if self.updated else launch

    def launch_cached(self, *arguments: Any) -> Any:
        constants = [arguments[index] for index in self.coverage.constants]
        return self.launch_if_fresh(*arguments, self.cache.get(constants))

    def is_judged_device(self, device: torch.device) -> bool:
        with torch.cuda.device(device) if self.coverage.cuda else nullcontext():
            return bool(self.runs_here())

    def failure(self, error: RuntimeError, device: torch.device) -> RuntimeError:
        """For a call whose arguments are in order."""
        if not self.is_judged_device(device):
            architecture = self.coverage.interface["architecture"]
            return self.coverage.refusal(f"it was judged on {architecture} only")
        kind = RuntimeError
        if "does not cover" in str(error):
            kind = NotCovered
        elif "could not allocate" in str(error):
            kind = torch.OutOfMemoryError
        return kind(f"kevo's {self.name} {error}")

    def run(self, *arguments: Any) -> Any:
        try:
            return self.launch(*arguments)
        except RuntimeError as error:
            failed = error
        self.coverage.check_call(arguments, self.prepared_bytes)
        raise self.failure(failed, arguments[0].device)

    def run_copying(self, *arguments: Any) -> Any:
        """For modules. It copies an input that has other strides or is misaligned."""
        with passing_refusal():
            return self.launch(*arguments)
        return self.run(*self.coverage.conforming(arguments))

    def run_cached(self, *arguments: Any) -> Any:
        """As run_copying, and it keeps the prepared constants."""
        if self.prepared_bytes == 0:
            return self.run_copying(*arguments)
        given = arguments[: self.coverage.argument_count]
        with passing_refusal():
            return self.launch_cached(*given)
        conforming = self.coverage.conforming(given)
        with passing_refusal():
            return self.launch_cached(*conforming)
        constants = [conforming[index] for index in self.coverage.constants]
        return self.run(*conforming, self.cache.renew(constants))  # they may have changed unseen

    def prepare(self, *constants: torch.Tensor) -> torch.Tensor:
        try:
            return self.fill_prepared(*constants)
        except RuntimeError as error:
            failed = error
        self.coverage.check_constants(constants)
        raise self.failure(failed, constants[0].device)

    def fake_prepare(self, *constants: torch.Tensor) -> torch.Tensor:
        return torch.empty(self.prepared_bytes, dtype=torch.uint8, device=constants[0].device)

    def covers(self, *arguments: Any) -> torch.Tensor:
        """One element if `run` takes the call, and else none. So torch.compile, which runs this on
        tensors with no data, finds the answer in the shape, and guards what it depends on."""
        try:
            self.coverage.check_call(arguments, self.prepared_bytes)
        except NotCovered:
            return torch.empty(0)
        return torch.empty(int(self.is_judged_device(arguments[0].device)))
