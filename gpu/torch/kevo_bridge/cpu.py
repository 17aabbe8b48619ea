"""The CPU target: buffers are memory files, and PyTorch gets one thread, as a kernel does."""

import mmap
import os
import time
from collections.abc import Sequence

import torch

from . import Message
from .calls import Call, Step

SC_LEVEL2_CACHE_SIZE = 191


class Cpu:
    def __init__(self) -> None:
        torch.set_num_threads(1)
        l2_bytes = max(os.sysconf(SC_LEVEL2_CACHE_SIZE), 1 << 20)
        self.flush = torch.zeros(2 * l2_bytes, dtype=torch.uint8)

    def bytes_of(self, facts: Message, descriptor: int) -> torch.Tensor:
        memory = mmap.mmap(descriptor, facts["buffer_bytes"], mmap.MAP_SHARED | mmap.MAP_POPULATE)
        return torch.frombuffer(
            memory, dtype=torch.uint8, count=facts["bytes"], offset=facts["offset"]
        )

    def time(self, step: Step, calls: Sequence[Call], request: Message) -> float:
        self.flush.add_(1)
        if not request["cold"]:
            for operand in (operand for call in calls for operand in call.inputs):
                operand.raw.max()
        start = time.perf_counter()
        results = [step(call) for call in calls]
        ms = (time.perf_counter() - start) * 1e3
        for call, result in zip(calls, results, strict=True):
            call.store(result)
        return ms / len(calls)

    def finish(self) -> None:
        pass

    def release(self) -> None:
        pass
