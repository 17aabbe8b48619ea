"""The CUDA target. It times as the worker does: L2 flushed, the stream held while the work is
queued, CUDA events round it, and a batch of calls in one graph.
"""

import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch

from . import Message, Mistake
from .calls import Call, Step, as_rehearsal
from .cuda_memory import Mapping

Work = Callable[[], list[Any]]  # queues the calls, and returns their results

CYCLES_A_SECOND = 2e9
SHORTEST_HOLD, LONGEST_HOLD = 0.002, 0.02


def waits_for_the_gpu(work: Work) -> bool:
    """Such work cannot be captured, and a failed capture can leave PyTorch in a bad state."""
    torch.cuda.set_sync_debug_mode("error")
    try:
        work()
    except RuntimeError:
        return True
    finally:
        torch.cuda.set_sync_debug_mode("default")
    return False


class Graph:
    def __init__(self, work: Work, pool: object) -> None:
        self.graph = torch.cuda.CUDAGraph()
        self.graph.capture_begin(pool=pool, capture_error_mode="relaxed")
        try:
            self.results = work()
        finally:
            self.graph.capture_end()

    def __call__(self) -> list[Any]:
        self.graph.replay()
        return self.results


def captured(work: Work, stream: torch.cuda.Stream, pool: object) -> Work:
    """The work as one graph, or as it was where that cannot be."""
    torch.cuda.synchronize()
    try:
        with torch.cuda.stream(stream):
            if waits_for_the_gpu(work):  # which also sets the libraries up for this stream
                return work
            stream.synchronize()
            return Graph(work, pool)
    except RuntimeError:
        return work
    finally:
        torch.cuda.synchronize()


class Cuda:
    def __init__(self) -> None:
        if not torch.cuda.is_available():
            raise Mistake(f"PyTorch {torch.__version__} finds no GPU")
        l2_bytes = torch.cuda.get_device_properties(0).L2_cache_size
        self.flush = torch.zeros(2 * l2_bytes, dtype=torch.uint8, device="cuda")
        self.side_stream = torch.cuda.Stream()
        self.hold_seconds: dict[Step, float] = {}
        # By the buffers' serials: those of the request in hand, and of the one before.
        self.mappings: dict[int, Mapping] = {}
        self.last_mappings: dict[int, Mapping] = {}
        # Each step's latest. Its calls keep mapped the addresses that it holds.
        self.graphs: dict[Step, tuple[Hashable, Work, Sequence[Call]]] = {}

    def bytes_of(self, facts: Message, descriptor: int) -> torch.Tensor:
        serial = facts["buffer"]
        known = self.mappings.get(serial) or self.last_mappings.get(serial)
        self.mappings[serial] = known or Mapping(descriptor, facts["buffer_bytes"])
        return self.mappings[serial].bytes_at(facts["offset"], facts["bytes"])

    def work_for(self, step: Step, calls: Sequence[Call], batched: bool) -> Work:
        def work() -> list[Any]:
            return [step(call) for call in calls]

        if not batched:
            return work
        key = tuple(call.staging for call in calls)
        if step not in self.graphs or self.graphs[step][0] != key:
            # One pool for all, or each new graph would leave its predecessor's memory behind.
            pools = [w.graph.pool() for _, w, _ in self.graphs.values() if isinstance(w, Graph)]
            with as_rehearsal(calls):
                graph = captured(work, self.side_stream, pools[0] if pools else None)
                graph()  # the first launch uploads it
            self.graphs[step] = (key, graph, calls)
        return self.graphs[step][1]

    def time(self, step: Step, calls: Sequence[Call], request: Message) -> float:
        repeats: int = request["repeats"]
        work = self.work_for(step, calls, request["batched"] or repeats > 1)
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        self.flush.zero_()
        if not request["cold"]:
            for operand in (operand for call in calls for operand in call.inputs):
                operand.raw.max()
        torch.cuda._sleep(int(self.hold_seconds.get(step, LONGEST_HOLD) * CYCLES_A_SECOND))
        began = time.perf_counter()
        start.record()
        for _ in range(repeats):
            results = work()
        stop.record()
        queueing = time.perf_counter() - began
        self.hold_seconds[step] = min(max(3 * queueing, SHORTEST_HOLD), LONGEST_HOLD)
        for call, result in zip(calls, results, strict=True):
            call.store(result)
        torch.cuda.synchronize()
        return float(start.elapsed_time(stop)) / (len(calls) * repeats)

    def finish(self) -> None:
        """Ends a request: the worker may then use the device."""
        torch.cuda.synchronize()
        self.last_mappings, self.mappings = self.mappings, {}

    def release(self) -> None:
        torch.cuda.synchronize()
        self.graphs.clear()
        self.last_mappings.clear()
        torch.cuda.empty_cache()
