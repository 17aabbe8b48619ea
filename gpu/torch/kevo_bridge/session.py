"""Answers a worker's requests, most of which are about the calls that it has staged."""

import os
import time

import torch

from . import Message, Mistake
from .baselines import Baseline, describe_baseline, function_in
from .calls import Call, Operand
from .cpu import Cpu
from .cuda import Cuda
from .inputs import rewritten_inputs, run_generator
from .serving import PROBLEM_FOLDER
from .truth import run_reference
from .versions import installed_versions


class Session:
    def __init__(self, target: str) -> None:
        torch.set_grad_enabled(False)
        self.device = Cuda() if target == "cuda" else Cpu()
        self.staged: list[Call] = []
        self.baselines: dict[tuple[str, str, str], Baseline] = {}

    def is_timing(self) -> bool:
        """Then the baselines need what they have set up."""
        return any(baseline.rehearsed for baseline in self.baselines.values())

    def answer(self, request: Message, descriptors: list[int]) -> Message:
        match request["do"]:
            case "load":
                return describe_baseline(request, PROBLEM_FOLDER)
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
        self.staged.append(Call(operands, request["scalars"], request["staging"]))

    def release(self) -> None:
        for baseline in self.baselines.values():
            baseline.release()
        self.device.release()

    def generate(self, request: Message) -> None:
        run_generator(request["function"], self.staged.pop(), request)
        self.device.finish()
        if not self.is_timing():
            self.release()

    def run(self, request: Message) -> float:
        is_reference = request["function"] == "reference"
        ms = self.run_truth(request) if is_reference else self.run_baseline(request)
        self.device.finish()
        self.staged = []
        # The worker counts on having the memory that intermediates took, unless it is timing.
        if is_reference or not self.is_timing():
            self.release()
        return ms

    def run_truth(self, request: Message) -> float:
        if self.is_timing():
            self.release()
        reference = function_in("reference.py", "reference")
        start = time.perf_counter()
        for call in self.staged:
            run_reference(reference, call, request["precision"], request["variant"])
        self.device.finish()
        return (time.perf_counter() - start) * 1e3 / len(self.staged)

    def run_baseline(self, request: Message) -> float:
        torch.backends.cudnn.benchmark = True
        settings = request["function"]
        key = (settings["file"], settings["function"], settings["mode"])
        if key not in self.baselines:
            self.baselines[key] = Baseline(*key)
        self.baselines[key].get_ready(self.staged, request["timed"])
        return self.device.time(self.baselines[key], self.staged, request)
