"""kevo.compare"""

import json
import statistics
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch

from ..capturing.calls import Subject, as_calls, device_of
from ..importer import Refusal, first_line
from ..patching.choosing import COMPARISON, Choice, choose, kernels_of, read_comparison
from ..patching.patched import Patch, unpatch
from .accuracy import Error, errors_of, same_tensors, truth_of
from .contender import Contender, Results
from .modes import Way, modes_for
from .report import RegionReport, Report
from .timing import LEAST_ROUNDS, champion_ms_on_cpu, champion_ms_on_gpu, gain_of, race

DEFAULT_ROUNDS = 15
MOST_OWN_ERROR = 0.5  # beyond it the original's own error would excuse anything


def is_within(errors: Sequence[Error]) -> bool:
    return all(error.over_allowed <= 1 for error in errors)


class Comparison:
    def __init__(self, subject: Subject, choice: Choice, rounds: int) -> None:
        self.subject, self.choice, self.rounds = subject, choice, rounds
        self.manifest, self.train = choice.manifest, choice.manifest.train
        self.device = device_of(subject.model, subject.calls)
        # It is not compiled, so its regions can be switched on and off without another trace.
        self.probe = Patch(subject.model, self.manifest, choice.replacements())
        self.truth = truth_of(subject, self.train, self.manifest.entries)
        torch.cuda.empty_cache()
        self.own_results = [self.results_of(Contender(subject, self.train))]
        self.ways: dict[str, Way] = {}  # by mode, the one that works
        self.contenders: dict[tuple[str, frozenset[str]], Contender] = {}

    def results_of(self, contender: Contender) -> Results:
        return contender.results(self.manifest.entries)

    def contender(self, mode: str, regions: Iterable[RegionReport] = ()) -> Contender:
        """Ready to be timed. With no regions it is the original."""
        names = frozenset(region.name for region in regions)
        if (mode, names) not in self.contenders:
            patch, way = self.probe, self.ways[mode]
            if way.compile or not names:
                chosen = [each for each in self.choice.replacements() if each.name in names]
                patch = Patch(self.subject.model, self.manifest, chosen, way.compile)
            contender = Contender(self.subject, self.train, patch, names, way.recorded)
            self.contenders[mode, names] = contender.warm_up()
        return self.contenders[mode, names]

    def originals(self) -> dict[str, Contender]:
        return {mode: self.contender(mode) for mode in self.ways}

    def medians(self, contenders: dict[str, Contender]) -> dict[str, float]:
        return {name: statistics.median(ms) for name, ms in race(contenders, self.rounds).items()}

    def race_originals(self, modes: dict[str, list[Way]]) -> Report:
        failures = {}
        for mode, ways in modes.items():
            for way in ways:
                try:
                    self.ways[mode] = way
                    self.contender(mode)
                    break
                except Exception as error:  # a compiler can fail in any way
                    failures[mode] = first_line(error)
                    del self.ways[mode]
        if not self.ways:
            raise Refusal(f"the model does not run in the mode {mode}: {failures[mode]}")
        medians = self.medians(self.originals())
        on_gpu = self.device.type == "cuda"
        return Report(
            model=self.manifest.model,
            device=torch.cuda.get_device_name(self.device) if on_gpu else "the CPU",
            calls=len(self.subject.calls),
            rounds=self.rounds,
            mode=min(medians, key=medians.__getitem__),
            original_ms=medians,
            unavailable={mode: why for mode, why in failures.items() if mode not in self.ways},
            regions=[],
        )

    def check_original(self) -> None:
        errors = errors_of(self.truth, self.own_results[0], self.own_results)
        if not errors:
            raise Refusal("the model gives no floating-point tensor that could be compared")
        if errors[0].original > MOST_OWN_ERROR:
            raise Refusal(
                f"the original's {errors[0].name} is {errors[0].original:.0%} away from float64, "
                "so no error could be told from that. Does the model draw random numbers?"
            )

    def try_regions(self) -> list[RegionReport]:
        """Each alone, so that one region's error is not laid on another."""
        reports = []
        for replacement in self.probe.replacements:
            replacement.covered = replacement.uncovered = 0
            results = self.results_of(
                Contender(self.subject, self.train, self.probe, [replacement.name])
            )
            report = RegionReport(
                replacement.name,
                kernels_of(replacement.captured, self.choice.champions),
                replacement.covered,
                replacement.uncovered,
                errors_of(self.truth, results, self.own_results),
            )
            if not report.covered:
                report.reason = "it covers none of these calls"
            elif not is_within(report.errors):
                report.reason = "it makes the model less accurate"
            reports.append(report)
        return reports

    def time_regions(self, regions: list[RegionReport], mode: str) -> None:
        """Each is taken out of the fully patched model, which leaves a compiler little to do."""
        without = {
            x.name: self.contender(mode, (y for y in regions if y is not x)) for x in regions
        }
        times = race({"": self.contender(mode, regions)} | without, self.rounds)
        if self.device.type == "cuda":
            inside = [champion_ms_on_gpu(self.contender(mode, regions))]
        else:
            all_on = Contender(self.subject, self.train, self.probe, list(without))
            inside = [champion_ms_on_cpu(all_on) for _ in range(3)]
        for region in regions:
            region.gain = gain_of(times[region.name], times[""])
            saved = statistics.median(times[""]) * (region.gain.value - 1)
            region.after_ms = statistics.median(each.get(region.name, 0) for each in inside)
            region.before_ms = max(0, region.after_ms + saved)
            # Where the host sets the pace, the model's time cannot tell, and the kernels' own do.
            is_likely = region.gain.high > 1 and self.choice.beats_baselines(region.name)
            region.kept = region.gain.value > 1 or is_likely
            region.reason = "" if region.kept else "it makes the model slower"

    def try_together(self, report: Report, mode: str) -> None:
        """In a new race, since the times that chose the regions would flatter them."""
        if self.ways[mode].compile:  # the compiler's own rounding is not the champions' fault
            self.own_results.append(self.results_of(self.contender(mode)))
        while kept := [region for region in report.regions if region.kept]:
            patched = self.contender(mode, kept)
            results = self.results_of(patched)
            errors = errors_of(self.truth, results, self.own_results)
            if is_within(errors):
                break
            worst = max(kept, key=lambda region: max(x.over_allowed for x in region.errors))
            worst.kept, worst.reason = False, "with the others it makes the model less accurate"
        else:
            return
        times = race(self.originals() | {"": patched}, self.rounds)
        report.original_ms = {each: statistics.median(times[each]) for each in self.ways}
        gains = {each: gain_of(times[each], times[""]) for each in self.ways}
        rival = min(gains, key=lambda each: gains[each].value)
        if gains[rival].value <= 1:
            for region in kept:
                region.kept, region.reason = False, f"the patched model's gain is {gains[rival]}"
            return
        report.mode, report.speedup = rival, gains[rival]
        report.patched_mode, way = mode, self.ways[mode]
        report.compile, report.recorded = way.compile, way.recorded
        report.patched_ms, report.errors = statistics.median(times[""]), errors
        report.same_tokens = sum(map(same_tensors, results.tokens, self.own_results[0].tokens))

    def generated_tokens(self) -> int:
        """A step of the last entry module makes one token for each sequence."""
        if self.subject.method != "generate":
            return 0
        own = self.own_results[0]
        return sum(
            len(tokens[0]) * sum(step.entry == steps[-1].entry for step in steps)
            for tokens, steps in zip(own.tokens, own.steps, strict=True)
            if tokens
        )

    def fastest_mode(self, regions: list[RegionReport], report: Report) -> str:
        contenders = {}
        for mode in self.ways:
            try:
                contenders[mode] = self.contender(mode, regions)
            except Exception as error:  # a compiler can fail in any way
                report.unavailable[f"patched, {mode}"] = why = first_line(error)
        if not contenders:
            raise Refusal(f"the patched model does not run in the mode {mode}: {why}")
        medians = self.medians(contenders)
        return min(medians, key=medians.__getitem__)

    def run(self, modes: dict[str, list[Way]]) -> Report:
        self.check_original()
        report = self.race_originals(modes)
        report.tokens, report.regions = self.generated_tokens(), self.try_regions()
        if sound := [region for region in report.regions if not region.reason]:
            fastest = self.fastest_mode(sound, report)
            self.time_regions(sound, fastest)
            self.try_together(report, fastest)
        return report


@contextmanager
def repeatable(model: torch.nn.Module) -> Iterator[None]:
    """Dropout still runs, so that the graphs are those of training, but it drops nothing. Hugging
    Face's `generate` does not compile the model of its own accord."""
    with ExitStack() as stack:

        def change(owner: Any, name: str, value: Any) -> None:
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        for module in model.modules():
            for name, value in list(vars(module).items()):
                is_rate = "dropout" in name or (name == "p" and "Dropout" in type(module).__name__)
                if is_rate and module.training and isinstance(value, float) and value > 0:
                    change(module, name, 1e-30)
        if hasattr(config := getattr(model, "generation_config", None), "disable_compile"):
            change(config, "disable_compile", True)
        yield


def compare_subject(
    subject: Subject, work: str | Path, modes: Sequence[str] | None, rounds: int
) -> Report:
    possible = modes_for(device_of(subject.model, subject.calls).type, subject.method)
    chosen = list(possible if modes is None else modes)
    if not chosen or not set(chosen) <= set(possible):
        raise Refusal(f"for this model on this device, the modes are {', '.join(possible)}")
    if rounds < LEAST_ROUNDS:
        raise Refusal(f"an interval needs at least {LEAST_ROUNDS} rounds")
    choice = choose(work, "all")
    if not choice.regions:
        raise Refusal(f"no region has a champion yet; search with `kevo run {work}`")
    read_comparison(choice.work)  # refuses a file that is not kevo's to replace

    unpatch(subject.model)
    with subject.unchanged(choice.manifest.train), repeatable(subject.model):
        report = Comparison(subject, choice, rounds).run({x: possible[x] for x in chosen})
    draft = choice.work / f"{COMPARISON}.partial"
    draft.write_text(json.dumps(report.as_json(), indent=1) + "\n", "utf-8")
    draft.replace(choice.work / COMPARISON)
    return report


def compare(
    model: torch.nn.Module,
    inputs: Any,
    work: str | Path,
    *,
    method: str = "forward",
    modes: Sequence[str] | None = None,
    rounds: int = DEFAULT_ROUNDS,
) -> Report:
    """Decides which regions kevo.patch uses, and leaves the model unpatched. Print the result.

    inputs, method: as for kevo.capture, but give other inputs than those captured.
    modes: some of "eager", "compile", "graphs" and "compile+graphs"; by default all that can run.
    """
    return compare_subject(Subject(model, as_calls(inputs), method), work, modes, rounds)
