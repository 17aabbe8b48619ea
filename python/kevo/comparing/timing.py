"""Paired times of whole models, and the time inside their champions."""

import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .contender import Contender

LEAST_ROUNDS = 6  # fewer have no 95% interval


@dataclass
class Gain:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f}x ({self.low:.3f} to {self.high:.3f})"


def race(contenders: Mapping[str, Contender], rounds: int) -> dict[str, list[float]]:
    """Each runs once a round, in a new order, so that a drift of the machine reaches all alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    shuffler = random.Random()
    for _ in range(rounds):
        for name in shuffler.sample(list(contenders), len(contenders)):
            times[name].append(contenders[name].milliseconds())
    return times


def gain_of(before: Sequence[float], after: Sequence[float]) -> Gain:
    """The median of the rounds' ratios, with the sign test's 95% interval."""
    ratios = sorted(old / new for old, new in zip(before, after, strict=True))
    count, outside = len(ratios), 0
    while 40 * sum(math.comb(count, k) for k in range(outside + 2)) <= 2**count:
        outside += 1
    return Gain(statistics.median(ratios), ratios[outside], ratios[-1 - outside])


def champion_ms(contender: Contender) -> dict[str, float]:
    """By region, in one run of a patch that is not compiled."""
    assert contender.patch
    on_gpu = contender.device.type == "cuda"
    spans: dict[str, list[tuple[Any, Any]]] = defaultdict(list)

    def mark() -> Any:
        if not on_gpu:
            return time.perf_counter()
        event = torch.cuda.Event(enable_timing=True)
        event.record(torch.cuda.current_stream(contender.device))
        return event

    def watcher(name: str) -> Callable[..., Any]:
        def watch(function: Callable[..., Any], inputs: Sequence[Any]) -> Any:
            start, outputs = mark(), function(*inputs)
            spans[name].append((start, mark()))
            return outputs

        return watch

    passes = [(r.name, each) for r in contender.patch.replacements for each in r.passes]
    for name, each in passes:
        each.watcher = watcher(name)
    try:
        contender.milliseconds()
    finally:
        for _, each in passes:
            each.watcher = None
    return {
        name: sum(a.elapsed_time(b) if on_gpu else 1000 * (b - a) for a, b in pairs)
        for name, pairs in spans.items()
    }
