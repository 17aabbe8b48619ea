"""What a comparison found, as data and as text."""

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Any

from ..patching.choosing import COMPARISON_FORMAT
from .accuracy import Error
from .timing import Gain


@dataclass
class RegionReport:
    name: str
    kernels: list[str]
    covered: int  # calls, in one run of the inputs
    uncovered: int
    errors: list[Error]  # of the model with only this region patched
    gain: Gain | None = None  # of adding it to the other regions
    before_ms: float | None = None
    after_ms: float | None = None
    kept: bool = False
    reason: str = ""  # why it is left out


@dataclass
class Report:
    model: str
    device: str
    calls: int
    rounds: int
    mode: str  # the original's fastest
    original_ms: dict[str, float]  # by mode
    unavailable: dict[str, str]  # the modes that failed, and why
    regions: list[RegionReport]
    patched_ms: float | None = None  # the rest is there only if a region is kept
    patched_mode: str | None = None
    compile: bool | str = False  # kevo.patch's argument for that mode
    recorded: bool = False  # whether that mode replays a kevo.CUDAGraph
    speedup: Gain | None = None
    errors: list[Error] = field(default_factory=list)
    tokens: int = 0  # that `generate` made in all the calls
    same_tokens: int = 0  # the calls in which the patched model made the original's

    def as_json(self) -> dict[str, Any]:
        """An infinite error is null."""
        text = json.dumps({"format": COMPARISON_FORMAT} | asdict(self))
        plain: dict[str, Any] = json.loads(text, parse_constant=lambda _: None)
        return plain

    def time_text(self, milliseconds: float) -> str:
        rate = f", {1000 * self.tokens / milliseconds:.1f} tokens/s" if self.tokens else ""
        return f"{milliseconds:.4g} ms{rate}"

    def summary(self) -> list[list[str]]:
        rows = [[mode, self.time_text(ms)] for mode, ms in self.original_ms.items()]
        rows += [[mode, f"did not run: {why}"] for mode, why in self.unavailable.items()]
        if self.patched_ms is None:
            return [*rows, ["patched", "no region is kept, so kevo.patch changes nothing"]]
        rows.append(["patched", f"{self.time_text(self.patched_ms)} ({self.patched_mode})"])
        rows.append(["speed-up", f"{self.speedup} over {self.mode}"])
        for error in self.errors:
            text = f"{error.patched:.2g} in {error.name}; the original has {error.original:.2g}"
            rows.append(["error", text])
        if self.tokens:
            rows.append(["tokens", f"the original's in {self.same_tokens} of {self.calls} calls"])
        if self.compile:
            rows.append(["use with", f"kevo.patch(model, work, compile={self.compile!r})"])
        if self.recorded:
            rows.append(["use with", "kevo.CUDAGraph() in place of torch.cuda.CUDAGraph()"])
        return rows

    def breakdown(self) -> list[list[str]]:
        def cell(value: float | None) -> str:
            return "-" if value is None else f"{value:.3g}"

        rows = [["REGION", "COVERED", "BEFORE MS", "AFTER MS", "MODEL'S GAIN", "ERROR", "KEPT"]]
        for region in self.regions:
            worst = max((error.over_allowed for error in region.errors), default=math.inf)
            rows.append(
                [
                    region.name,
                    f"{region.covered}/{region.covered + region.uncovered}",
                    cell(region.before_ms),
                    cell(region.after_ms),
                    str(region.gain or "-"),
                    f"{worst:.2f}",
                    "yes" if region.kept else f"no: {region.reason}",
                ]
            )
        if self.patched_ms is not None and self.patched_mode:  # the regions were timed in that mode
            kept = [region for region in self.regions if region.kept]
            before = self.original_ms[self.patched_mode] - sum(x.before_ms or 0 for x in kept)
            after = self.patched_ms - sum(region.after_ms or 0 for region in kept)
            rows.append(["all but those kept", "", cell(max(0, before)), cell(max(0, after))])
        return rows

    def __str__(self) -> str:
        calls = "1 call" if self.calls == 1 else f"{self.calls} calls"
        heading = f"{self.model} on {self.device}: {calls}, timed in {self.rounds} rounds"
        return "\n\n".join([heading, aligned(self.summary()), aligned(self.breakdown())])


def aligned(rows: list[list[str]]) -> str:
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(len(rows[0]))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
