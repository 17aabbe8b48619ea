"""One capture, from a model and its example calls to the work folder."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from ..graphs import tracing
from ..graphs.operations import ATTENTION, CONVOLUTIONS, HEAVY, PRODUCTS, is_part, name_of
from ..graphs.region import module_of
from ..importer import Refusal, first_line
from ..importer.names import identifier
from ..importer.signature import Table
from ..manifest import Captured, Manifest, Part, Remark
from . import LeftOut, folders
from .backward import Pair, backward_of
from .calls import Subject, as_calls, device_of
from .draft import Draft
from .forward import forward_draft
from .ranking import Ranked, elapsed_ms, rank
from .recording import Recorder, Seen
from .untraced import graph_breaks

DEFAULT_REGIONS = 12
LEAST_SHARE = 0.005  # of the time in all regions, for one to be worth a search
MAX_NAME = 24
ACTIVATIONS = {"relu", "gelu", "silu", "tanh", "sigmoid"}


@dataclass
class Settings:
    train: bool = False
    compile: bool = True
    target: str | None = None
    name: str | None = None
    regions: int = DEFAULT_REGIONS
    data: bool = True
    recompute: bool = False
    join: bool = False
    origin: dict[str, Any] = field(default_factory=dict)


def operations_of(seen: Seen) -> list[str]:
    return [name_of(node) for node in seen.region.operations if not is_part(node)]


def kind_of(seen: Seen) -> str:
    """A word for the problem's name."""
    if seen.region.joined:
        return "layer"
    names = operations_of(seen)
    heavy = [name for name in names if name in HEAVY]
    if ATTENTION in heavy or (set(heavy) & PRODUCTS and "softmax" in names):
        return "attention"
    if set(heavy) & CONVOLUTIONS:
        return "conv"
    if len(heavy) > 1:
        return "mlp" if ACTIVATIONS & set(names) else "projections"
    layers = [module_of(node) for node in seen.region.operations if name_of(node) in HEAVY]
    words = [word for path in layers for word in path.split(".") if word[:1].isalpha()]
    return identifier((words[-1:] + heavy + names)[0].lower(), "op")[:16].rstrip("_")


def remark_on(seen: Seen, reason: str) -> Remark:
    operations = ", ".join(dict.fromkeys(operations_of(seen)))
    return Remark(", ".join(seen.modules()), operations, reason)


def record(subject: Subject, entries: list[str], settings: Settings) -> Recorder:
    recorder = Recorder(subject.model, settings.join)
    # Lengths that vary would otherwise be traced twice: as they first come, and then as symbols.
    varies = subject.method != "forward" or len(subject.calls) > 1
    torch.compiler.reset()
    undo = tracing.install(subject.model, entries, recorder, varies or None)
    try:
        with graph_breaks(subject.model) as breaks:
            subject.run(settings.train)
    finally:
        undo()
        torch.compiler.reset()
    recorder.untraced += breaks
    return recorder


def choose(recorder: Recorder, settings: Settings, left_out: list[Remark]) -> list[Ranked]:
    """The regions that are worth a search, the greatest gain first."""
    ranked = []
    for seen in filter(lambda seen: seen.samples, recorder.seen.values()):
        try:
            ranked.append(rank(seen))
        except RuntimeError as error:
            left_out.append(remark_on(seen, f"it cannot be timed: {first_line(error)}"))
    shares = [each.eager_ms for each in ranked]
    least = min(LEAST_SHARE * sum(shares), max(shares, default=0))
    ranked = [each for each in ranked if each.eager_ms >= least]
    ranked.sort(key=lambda each: -each.gain_ms())
    # Compiling only lowers a gain, so the leaders are timed until none of them is left to time.
    while settings.compile and (
        due := [each for each in ranked[: settings.regions] if each.compiled_ms is None]
    ):
        for each in due:
            try:
                each.time_compiled()
            except Exception as error:  # a compiler can fail in any way
                remark = remark_on(each.seen, first_line(error))
                raise Refusal(
                    f"torch.compile fails on {remark.operation} in {remark.module}: "
                    f"{remark.reason}. Capture with --no-compile, or compile=False"
                ) from error
        ranked.sort(key=lambda each: -each.gain_ms())
    return ranked


def problems_of(
    ranked: Ranked, manifest: Manifest, settings: Settings
) -> tuple[list[Captured], dict[str, bytes]]:
    """The region, and perhaps the same with a pair that recomputes."""
    seen = ranked.seen
    stem = identifier((settings.name or manifest.model).lower(), "model")[:MAX_NAME].rstrip("_")
    name = f"{stem}_{kind_of(seen)}_{seen.region.key[:6]}"
    calls = seen.lengths.total()
    about = f"{', '.join(seen.modules()) or 'part'} of {manifest.model}"
    forward, sizes = forward_draft(seen, ranked.samples, settings.train)
    weights = {forward.inputs[place].name for place in seen.weights}
    files: dict[str, bytes] = {}

    def add(problem: str, draft: Draft, description: str) -> Part:
        heading: Table = {"name": problem, "description": description}
        heading |= {"target": manifest.target, "calls": calls}
        made = folders.files_of(draft, heading, weights, settings.compile, settings.data)
        files.update({f"{problem}/{file}": content for file, content in made.items()})
        return Part(problem, draft.dims, draft.inputs, draft.outputs)

    def region(name: str, pair: Pair | None) -> Captured:
        text = f"The forward pass of {about}."
        if pair and len(pair.forward.outputs) > len(forward.outputs):
            text += " The outputs named saved are kept for the backward pass."
        part = add(name, pair.forward if pair else forward, text)
        times = (ranked.eager_ms, ranked.compiled_ms, ranked.floor_ms, ranked.gain_ms())
        captured = Captured(seen.region.key, seen.modules(), calls, *times, sizes, part)
        if pair:
            text = f"The backward pass of {about}. Its forward pass is the problem {name}."
            captured.backward = add(f"{name}_backward", pair.backward, text)
            captured.backward_reads, captured.gradients = pair.reads, pair.gradients
            captured.passed_gradients = pair.passed
        return captured

    pair = backward_of(seen, forward, ranked.samples, False) if seen.region.trained else None
    regions = [region(name, pair)]
    if settings.recompute and pair and len(pair.forward.outputs) > len(forward.outputs):
        try:
            recomputing = backward_of(seen, forward, ranked.samples, True)
        except LeftOut as why:
            manifest.left_out.append(remark_on(seen, f"it has no pair that recomputes: {why}"))
        else:
            regions.append(region(f"{name}_recompute", recomputing))
    return regions, files


def add_regions(manifest: Manifest, recorder: Recorder, settings: Settings) -> dict[str, bytes]:
    """Returns the files of their problems."""
    files: dict[str, bytes] = {}
    for ranked in choose(recorder, settings, manifest.left_out):
        if len({region.key for region in manifest.regions}) == settings.regions:
            break
        try:
            captured, own = problems_of(ranked, manifest, settings)
        except LeftOut as why:
            manifest.left_out.append(remark_on(ranked.seen, str(why)))
            continue
        manifest.regions += captured
        files |= own
    return files


def capture_subject(subject: Subject, folder: Path, settings: Settings) -> Manifest:
    device = device_of(subject.model, subject.calls)
    target = settings.target or device.type
    if target not in ("cuda", "cpu") or device.type not in ("cuda", "cpu"):
        raise Refusal(f"the model is on {device} and the target is {target}; use cuda or cpu")
    if settings.regions < 1:
        raise Refusal("the number of regions must be at least 1")
    if settings.recompute and not settings.train:
        raise Refusal("only a backward pass can recompute; capture with --train, or train=True")
    if not callable(getattr(subject.model, subject.method, None)):
        raise Refusal(f"{type(subject.model).__name__} has no method '{subject.method}'")
    folders.written_before(folder)  # refuses before the slow part

    entries = subject.entries(settings.train)
    model_ms = elapsed_ms(lambda: subject.run(settings.train), device)
    recorder = record(subject, entries, settings)
    if settings.join and recorder.seen and not any(x.region.joined for x in recorder.seen.values()):
        raise Refusal("no layer of several regions repeats, so leave out --join (join=True)")
    manifest = Manifest(
        model=type(subject.model).__name__,
        origin=settings.origin,
        target=target,
        train=settings.train,
        entries=entries,
        model_ms=model_ms,
        regions=[],
        left_out=list(recorder.left_out.values()),
        untraced=list(dict.fromkeys(recorder.untraced)),
        joined=settings.join,
    )
    with torch.autocast(device.type, enabled=False):  # the regions have its casts written out
        files = add_regions(manifest, recorder, settings)
    if not manifest.regions:
        remarks = manifest.untraced + manifest.left_out
        causes = "".join(f"\n  {x.module}: {x.operation}: {x.reason}" for x in remarks)
        raise Refusal(f"no part of {manifest.model} can become a problem{causes}")
    folders.write(folder, manifest, files)
    return manifest


def capture(
    model: torch.nn.Module,
    example_inputs: Any,
    folder: str | os.PathLike[str],
    *,
    method: str = "forward",
    train: bool = False,
    compile: bool = True,
    target: str | None = None,
    name: str | None = None,
    regions: int = DEFAULT_REGIONS,
    data: bool = True,
    recompute: bool = False,
    join: bool = False,
) -> Manifest:
    """Writes a problem into `folder` for each region of the model in which time could be won.

    example_inputs: a tuple of arguments, a dict of keywords, or a list of several such calls.
    method: what each call goes to, such as "generate".
    train: capture in training mode, with the backward passes.
    compile: rank against torch.compile, which is slow, and have the search race it too.
    target: "cuda" or "cpu"; by default where the model is.
    name: the start of the problems' names; by default the model's class.
    regions: the most regions to keep.
    data: write the weights and activations, on which kernels are then judged too.
    recompute: in training, also write pairs that save nothing for the backward pass.
    join: make one problem of each repeated layer, so that its kernels can overlap.
    """
    if not isinstance(model, torch.nn.Module):
        raise Refusal(f"the model must be a torch.nn.Module, and is a {type(model).__name__}")
    subject = Subject(getattr(model, "_orig_mod", model), as_calls(example_inputs), method)
    settings = Settings(train, compile, target, name, regions, data, recompute, join)
    return capture_subject(subject, Path(folder), settings)
