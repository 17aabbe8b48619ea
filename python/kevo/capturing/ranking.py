"""How much time a kernel could win in each region."""

import functools
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..graphs.operations import HEAVY, name_of, tensors_of
from ..importer.trace import Observer
from .recording import Sample, Seen

ENOUGH_MS = 5
MAX_RUNS = 20
# The floor is an estimate, so no region is taken to have less to gain than this share of its time.
LEAST_GAIN = 0.05


def elapsed_ms(function: Callable[[], object], device: torch.device) -> float:
    wait = functools.partial(torch.cuda.synchronize, device) if device.type == "cuda" else int
    wait()
    start = time.perf_counter()
    function()
    wait()
    return (time.perf_counter() - start) * 1e3


def least_ms(function: Callable[[], object], device: torch.device) -> float:
    """On a GPU the calls are replayed from a CUDA graph, so that the host's time does not count."""
    if device.type == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.device(device):
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                for _ in range(3):
                    function()
            with torch.cuda.graph(graph, stream=stream):
                for _ in range(MAX_RUNS):
                    function()
            return min(elapsed_ms(graph.replay, device) for _ in range(3)) / MAX_RUNS
    times = [elapsed_ms(function, device) for _ in range(2)]
    while sum(times[1:]) < ENOUGH_MS and len(times) < MAX_RUNS:
        times.append(elapsed_ms(function, device))
    return min(times)


@functools.cache
def bytes_per_ms(device: torch.device) -> float:
    source = torch.ones(
        1 << (28 if device.type == "cuda" else 25), dtype=torch.uint8, device=device
    )
    copy = torch.zeros_like(source)
    return float(2 * source.numel() / least_ms(lambda: copy.copy_(source), device))


@functools.cache
def flops_per_ms(device: torch.device, dtype: torch.dtype) -> float:
    side = 4096 if device.type == "cuda" else 512
    matrix = torch.ones(side, side, dtype=dtype, device=device)
    rate = 2 * side**3 / least_ms(lambda: matrix @ matrix, device)
    # A device with no units for a narrow type can still compute it in fp32.
    return max(rate, flops_per_ms(device, torch.float32)) if dtype.itemsize < 4 else rate


def step_of(
    sample: Sample, function: Callable[..., tuple[torch.Tensor, ...]]
) -> Callable[[], None]:
    """One call, and in training its backward pass."""

    def step() -> None:
        with torch.set_grad_enabled(bool(sample.gradients)):
            results = function(*sample.operands)
        if sample.gradients:
            torch.autograd.grad(
                [results[place] for place in sample.gradients],
                [operand for operand in sample.operands if operand.requires_grad],
                list(sample.gradients.values()),
                allow_unused=True,
            )

    return step


def floor_ms(seen: Seen, sample: Sample) -> float:
    """The longer of the memory traffic and the arithmetic, at the rates that PyTorch reaches."""
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), Observer() as observed:
        results = sample.function(*(operand.to("meta") for operand in sample.operands))
    tensors = [*sample.operands, *results]
    if any(name_of(node) == "embedding" for node in seen.region.operations):
        tensors = [*results, *results]  # it reads only some rows of its table
    device, passes = sample.operands[0].device, 3 if sample.gradients else 1
    traffic = sum(tensor.nbytes for tensor in tensors) / bytes_per_ms(device)
    # A result may be wider than the products are, as a loss is.
    heavy = [tensors_of(node)[0] for node in seen.region.operations if name_of(node) in HEAVY]
    dtype = (heavy or results)[0].dtype
    arithmetic = observed.flops and observed.flops / flops_per_ms(device, dtype)
    return float(passes * max(traffic, arithmetic))


@dataclass
class Ranked:
    """Times are totals over the example calls."""

    seen: Seen
    samples: list[Sample]  # the one that takes the most time first
    eager_ms: float
    floor_ms: float
    compiled_ms: float | None = None

    def gain_ms(self) -> float:
        to_beat = min(self.eager_ms, self.compiled_ms or self.eager_ms)
        return max(to_beat - self.floor_ms, LEAST_GAIN * to_beat)

    def time_compiled(self) -> None:
        """Compiling is slow, so the first sample stands for all."""
        sample = self.samples[0]
        torch.compiler.reset()
        functions = (torch.compile(sample.function, dynamic=False), sample.function)
        device = sample.operands[0].device
        compiled, eager = (least_ms(step_of(sample, each), device) for each in functions)
        self.compiled_ms = self.eager_ms * compiled / eager
        self.floor_ms = min(self.floor_ms, self.compiled_ms)


def rank(seen: Seen) -> Ranked:
    timed = [
        (
            sample.calls * least_ms(step_of(sample, sample.function), sample.operands[0].device),
            sample,
        )
        for sample in seen.samples.values()
    ]
    timed.sort(key=lambda pair: -pair[0])
    # Data that stays in a cache can beat the estimate.
    floor = sum(min(ms, sample.calls * floor_ms(seen, sample)) for ms, sample in timed)
    return Ranked(seen, [sample for _, sample in timed], sum(ms for ms, _ in timed), floor)
