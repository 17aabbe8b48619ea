"""Answers a worker's requests, most of which are about the calls that it has staged."""

import functools
import importlib
import os
import time
from collections.abc import Hashable

import torch

from . import Message, Mistake
from .calls import Call, Function, Operand, as_rehearsal
from .cpu import Cpu
from .cuda import Cuda
from .inputs import rewritten_inputs, run_generator
from .serving import PROBLEM_FOLDER
from .truth import run_reference
from .versions import installed_versions

MOST_CASES = 32


@functools.cache
def entry_of(name: str) -> Function:
    function: Function | None = getattr(importlib.import_module(name), name, None)
    if not callable(function):
        raise Mistake(f"it needs a function `{name}`, which takes the inputs and scalars by name")
    return function


@functools.cache
def compiled_baseline() -> Function:
    """Compiled for each case's own shapes, which is torch.compile at its fastest."""
    config = importlib.import_module("torch._dynamo.config")
    config.cache_size_limit = 2 * MOST_CASES  # type: ignore[attr-defined]
    function: Function = torch.compile(entry_of("baseline"), dynamic=False)
    return function


def baseline_names() -> Message:
    entry_of("baseline")
    version = torch.__version__.split("+")[0]
    own = getattr(importlib.import_module("baseline"), "NAME", None)
    return {
        "eager": own or f"PyTorch {version} eager",
        "compiled": f"{own or f'PyTorch {version}'} with torch.compile",
    }


class Session:
    def __init__(self, target: str) -> None:
        torch.set_grad_enabled(False)
        self.device = Cuda() if target == "cuda" else Cpu()
        self.staged: list[Call] = []
        self.compiled: set[Hashable] = set()
        # The calls whose compiling, tuning and allocating are done, and so off the clock.
        self.rehearsed: set[Hashable] = set()

    def answer(self, request: Message, descriptors: list[int]) -> Message:
        match request["do"]:
            case "name":
                return baseline_names()
            case "version":
                return {"version": installed_versions(PROBLEM_FOLDER)}
            case "rewritten":
                return {"inputs": rewritten_inputs(request)}
            case "generate":
                self.generate(request)
            case "stage":
                self.stage(request, descriptors)
            case "release":
                self.release()
            case "run":
                return {"ms": self.run(request)}
        return {}

    def recovers_from(self, error: Exception, request: Message) -> bool:
        """Whether the problem's code has only refused one call's inputs."""
        is_machine = isinstance(error, MemoryError) or any(
            sign in str(error) for sign in ("out of memory", "can't allocate memory")
        )
        if request["do"] not in ("run", "generate") or isinstance(error, Mistake) or is_machine:
            return False
        self.staged = []
        self.device.finish()  # raises if the code has broken the CUDA context
        return True

    def stage(self, request: Message, descriptors: list[int]) -> None:
        operands = []
        for facts, descriptor in zip(request["tensors"], descriptors, strict=True):
            operands.append(Operand(facts, self.device.bytes_of(facts, descriptor)))
            os.close(descriptor)
        self.staged.append(Call(operands, request["scalars"]))

    def release(self) -> None:
        self.rehearsed.clear()
        self.device.release()

    def generate(self, request: Message) -> None:
        run_generator(request["function"], self.staged.pop(), request)
        self.device.finish()
        if not self.rehearsed:  # or else a baseline is being timed, and needs what it has set up
            self.release()

    def run(self, request: Message) -> float:
        is_reference = request["function"] == "reference"
        ms = self.run_truth(request) if is_reference else self.run_baseline(request)
        self.device.finish()
        self.staged = []
        # The worker counts on having the memory that intermediates took, unless it is timing.
        if is_reference or not self.rehearsed:
            self.release()
        return ms

    def run_truth(self, request: Message) -> float:
        if self.rehearsed:
            self.release()
        start = time.perf_counter()
        for call in self.staged:
            run_reference(entry_of("reference"), call, request["precision"], request["variant"])
        self.device.finish()
        return (time.perf_counter() - start) * 1e3 / len(self.staged)

    def run_baseline(self, request: Message) -> float:
        torch.backends.cudnn.benchmark = True
        first = self.staged[0]
        function = entry_of("baseline")
        if request["function"] == "compiled":
            if request["timed"]:
                self.compiled.add(first.signature())
            # Odd sizes are only verified, and are not worth a compilation each.
            if first.signature() in self.compiled:
                function = compiled_baseline()
        if request["timed"] and (function, first.signature()) not in self.rehearsed:
            with as_rehearsal([first]):
                function(**first.arguments)
                function(**first.arguments)
            self.rehearsed.add((function, first.signature()))
        return self.device.time(function, self.staged, request["batched"], request["cold"])
