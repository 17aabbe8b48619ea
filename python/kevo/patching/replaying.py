"""A CUDA graph that reads prepared weights, and brings them up to date before each replay."""

import threading
from collections.abc import Iterable
from typing import Any

import torch


class Recording:
    """What the champions in one graph read. Each holding is that of one champion's cache."""

    def __init__(self) -> None:
        self.holdings: dict[Any, Any] = {}
        self.written: list[torch.Tensor] = []  # perhaps, by the graph after a champion read them

    def begin(self) -> None:
        under_way.recording = self

    def watch(self, caches: Iterable[Any]) -> None:
        for cache in caches:
            self.holdings[cache] = cache.begin_recording(self.holdings.get(cache))

    def end(self) -> None:
        under_way.recording = None
        self.written = [x for cache in self.holdings for x in cache.end_recording()]

    def refresh(self) -> None:
        for cache, holding in self.holdings.items():
            cache.hold(holding.calls, holding)

    def count_writes(self) -> None:
        """PyTorch does not count those of a replay."""
        torch.autograd.graph.increment_version(self.written)


class UnderWay(threading.local):
    recording: Recording | None = None


under_way = UnderWay()


class CUDAGraph(torch.cuda.CUDAGraph):  # type: ignore[misc]
    """Use it in place of torch.cuda.CUDAGraph, whose every replay prepares the weights again."""

    recording = Recording()  # so that PyTorch words the error of a replay with nothing recorded

    def capture_begin(self, *args: Any, **kwargs: Any) -> None:
        super().capture_begin(*args, **kwargs)
        self.recording = Recording()
        self.recording.begin()

    def capture_end(self) -> None:
        self.recording.end()
        super().capture_end()

    def replay(self) -> None:
        self.recording.refresh()
        super().replay()
        self.recording.count_writes()
