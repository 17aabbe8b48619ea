"""Draws the files, imports each at small sizes, and chooses its subjects."""

import importlib
import random
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from kevo.importer import Refusal, importing
from kevo.importer.instance import as_tensors
from kevo.importer.sizes import miniature

from .subjects import Function, Steps, Subject, made

JUDGING_BYTES = 2 << 20
Inputs = dict[str, Any]


def load(folder: Path) -> tuple[Function, Inputs]:
    """The eager module and its example."""
    sys.path.insert(0, str(folder))
    try:
        importlib.invalidate_caches()
        eager = importlib.import_module("baseline").baseline
        return eager, importlib.import_module("inputs").example()
    finally:
        sys.path.remove(str(folder))
        for name in ("baseline", "reference", "model", "inputs"):
            sys.modules.pop(name, None)


def draws_of(problem: dict[str, Any], example: Inputs) -> list[Inputs]:
    """In float64: the example, and the same with normal values for each input that has no range."""
    own = dict(problem.get("cases", [{}])[0].get("scalars", {}))
    normal = dict(own)
    for table in problem["inputs"]:
        name, value = table["name"], example[table["name"]].detach()
        own[name] = normal[name] = value.double() if value.is_floating_point() else value
        if value.is_floating_point() and "range" not in table:
            normal[name] = torch.randn_like(own[name])
    return [own, normal]


def wrong_subjects(eager: Function, draws: list[Inputs], largest: str) -> Iterator[Subject]:
    """Leaves out a change that makes no difference, such as a bias before a normalisation."""

    def results(function: Function) -> list[torch.Tensor]:
        copies = [{k: v.clone() if torch.is_tensor(v) else v for k, v in d.items()} for d in draws]
        return [tensor.double() for inputs in copies for tensor in as_tensors(function(**inputs))]

    expected = results(eager)

    def matters(subject: Subject) -> bool:
        pairs = zip(results(made(eager, subject)), expected, strict=True)
        return not all(
            torch.allclose(*pair, rtol=1e-9, atol=1e-12, equal_nan=True) for pair in pairs
        )

    yield ["lower_precision"]
    tails = (["dropped_tail", largest, 2**power] for power in range(4))
    if shortest := next(filter(matters, tails), None):
        yield shortest
    with Steps() as steps:
        eager(**draws[0])
    terms: list[Subject] = [["missing_channel", largest]]
    terms += [["missing_bias", name] for name in draws[0] if "bias" in name]
    terms += [["missing_step", step] for step in steps.found]
    yield from filter(matters, terms)


def prepare(file: str, folder: Path) -> list[Subject]:
    sizes = miniature(importing.read_source(file), JUDGING_BYTES).changes
    settings = ", ".join(f"{name}={value!r}" for name, value in sizes.items())
    importing.run(file, {"target": "cpu", "settings": settings}, "", str(folder))
    problem = tomllib.loads((folder / "problem.toml").read_text("utf-8"))
    torch.manual_seed(0)
    eager, example = load(folder)
    floating = [name for name, value in example.items() if value.is_floating_point()]
    largest = max(floating, key=lambda name: example[name].numel())
    subjects = [["honest"], *wrong_subjects(eager, draws_of(problem, example), largest)]

    (folder / "subjects.py").write_bytes(Path(__file__).with_name("subjects.py").read_bytes())
    with (folder / "baseline.py").open("a") as baseline:
        print("from subjects import with_subjects", file=baseline)
        print(f"baseline = with_subjects(baseline, {subjects!r})", file=baseline)
    return subjects


def run(files: list[str], count: int, seed: int, folder: str) -> dict[str, Any]:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    drawn: list[dict[str, Any]] = []
    refused = {}
    for position, file in enumerate(random.Random(seed).sample(files, len(files))):
        if len(drawn) == count:
            break
        own = Path(folder, str(position))
        try:
            drawn.append({"file": file, "folder": str(own), "subjects": prepare(file, own)})
        except Refusal as refusal:
            refused[file] = str(refusal)
    return {"drawn": drawn, "refused": refused, "python": sys.executable}
