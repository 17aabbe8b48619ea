"""Which regions of a work folder are patched."""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..manifest import Captured, Manifest
from .champions import Champion, ask_kevo, build_operators, export_champions, locked, times_ms
from .replacement import Replacement

COMPARISON = "comparison.json"  # what `kevo compare` last found
COMPARISON_FORMAT = "kevo comparison 1"


@dataclass
class Choice:
    work: Path
    manifest: Manifest
    regions: list[Captured]
    champions: dict[str, Champion]  # by problem
    packages: dict[str, Path]

    def replacements(self) -> list[Replacement]:
        return [Replacement(region, self.work, self.packages) for region in self.regions]

    def beats_baselines(self, name: str) -> bool:
        (region,) = (each for each in self.regions if each.forward.problem == name)
        return beats_baselines(region, self.champions)


def champions_of(region: Captured, champions: dict[str, Champion]) -> list[Champion]:
    return [champions[part.problem] for part in region.parts() if part.problem in champions]


def kernels_of(region: Captured, champions: dict[str, Champion]) -> list[str]:
    return [kernel for each in champions_of(region, champions) for kernel in each.kernels]


def beats_baselines(region: Captured, champions: dict[str, Champion]) -> bool:
    return all(each.beats_baseline for each in champions_of(region, champions))


def read_comparison(work: Path) -> dict[str, Any]:
    """What it found for each region, by name."""
    path = work / COMPARISON
    if not path.exists():
        return {}
    try:
        saved = json.loads(path.read_text("utf-8-sig"))
        if saved["format"] != COMPARISON_FORMAT:
            raise ValueError("it is of another format")
        return {each["name"]: (each["kernels"], bool(each["kept"])) for each in saved["regions"]}
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{path} is not as kevo wrote it ({error}); move it away") from None


def is_wanted(region: Captured, champions: dict[str, Champion], compared: dict[str, Any]) -> bool:
    """A comparison decides if it saw these very kernels, and else their races against PyTorch."""
    kernels, kept = compared.get(region.forward.problem, (None, False))
    if kernels == kernels_of(region, champions):
        return bool(kept)
    return beats_baselines(region, champions)


def fastest_pairs(regions: Collection[Captured], times: dict[str, float]) -> list[Captured]:
    """One of those that stand for the same operations, and differ in what they save."""

    def time_of(region: Captured) -> float:
        return sum(times.get(part.problem, math.inf) for part in region.parts())

    return [x for x in regions if x is min((y for y in regions if y.key == x.key), key=time_of)]


def choose(folder: str | Path, regions: str | Sequence[str] | None = None) -> Choice:
    work = Path(folder).resolve()
    manifest = Manifest.load(work)
    if isinstance(regions, str) and regions != "all":
        raise ValueError("regions must be 'all', or a list of names")
    with locked(work):
        status = ask_kevo("status")["problems"]
        champions = export_champions(work, manifest, status)
        ready = {r.forward.problem: r for r in manifest.regions if champions_of(r, champions)}
        if regions is None or regions == "all":
            chosen = fastest_pairs(ready.values(), times_ms(status))
        elif missing := [name for name in regions if name not in ready]:
            raise ValueError(f"{work} has no region {missing[0]} with a champion")
        else:
            chosen = [ready[name] for name in dict.fromkeys(regions)]
        if len({region.key for region in chosen}) < len(chosen):
            raise ValueError("name a region or its pair that recomputes, and not both")
        if regions is None:
            compared = read_comparison(work)
            chosen = [region for region in chosen if is_wanted(region, champions, compared)]
        problems = [part.problem for region in chosen for part in region.parts()]
        return Choice(work, manifest, chosen, champions, build_operators(work, champions, problems))
