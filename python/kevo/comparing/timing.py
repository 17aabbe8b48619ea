"""Paired times of whole models, and the time inside their champions."""

import functools
import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch.autograd import DeviceType
from torch.profiler import ProfilerActivity, profile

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


def covered_length(spans: Iterable[tuple[float, float]]) -> float:
    """Counts an overlap once. A dependent launch starts before the one that it waits for ends."""
    total, reached = 0.0, -math.inf
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total


def champion_ms_on_gpu(contender: Contender) -> dict[str, float]:
    """By region. An export's kernels have its name, and the profiler sees those of a graph too."""
    with profile(activities=[ProfilerActivity.CUDA], acc_events=True) as profiler:
        contender.milliseconds()
    launches = [each for each in profiler.events() if each.device_type == DeviceType.CUDA]

    def of(region: str) -> float:
        own = (each.time_range for each in launches if f"kevo_{region}_" in each.name)
        return covered_length((span.start, span.end) for span in own) / 1000 / contender.repeats

    return {region: of(region) for region in contender.enabled}


def champion_ms_on_cpu(contender: Contender) -> dict[str, float]:
    """By region, in one run of a patch that is not compiled."""
    assert contender.patch
    totals: dict[str, float] = defaultdict(float)

    def watch(name: str, function: Callable[..., Any], inputs: Sequence[Any]) -> Any:
        start, outputs = time.perf_counter(), function(*inputs)
        totals[name] += 1000 * (time.perf_counter() - start) / contender.repeats
        return outputs

    passes = [(r.name, each) for r in contender.patch.replacements for each in r.passes]
    for name, each in passes:
        each.watcher = functools.partial(watch, name)
    try:
        contender.milliseconds()
    finally:
        for _, each in passes:
            each.watcher = None
    return totals
