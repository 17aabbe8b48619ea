"""Reads a GPU MODE task: its task.yml, and the files that its reference needs."""

import ast
import importlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..importer import Refusal
from .fields import member, read_text

REFERENCE = "task_reference.py"  # the problem has a reference.py of its own


@dataclass
class Task:
    name: str
    description: str
    sources: dict[str, str]
    tests: list[dict[str, Any]]  # the arguments of generate_input
    benchmarks: list[dict[str, Any]]


def parse_yaml(text: str) -> Any:
    try:
        yaml = importlib.import_module("yaml")
    except ImportError:
        raise Refusal(f"{sys.executable} cannot read YAML; run `pip install pyyaml`") from None
    try:
        return json.loads(json.dumps(yaml.safe_load(text), default=str))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise Refusal(f"it is not YAML: {' '.join(str(error).split())}") from None


def imported_files(text: str, file: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(text, file)))
    except SyntaxError as error:
        raise Refusal(f"{file} is not Python: {error}") from None
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [str(node.module) for node in nodes if isinstance(node, ast.ImportFrom)]
    return [f"{module}.py" for module in modules if module.isidentifier()]


def needed_sources(table: Any, folder: Path) -> dict[str, str]:
    places = {
        member(each, "name", str, "each file"): folder / member(each, "source", str, "each file")
        for each in member(table, "files", list, "a task")
    }
    if "reference.py" not in places:
        raise Refusal("its `files` have no reference.py")
    names, sources = ["reference.py"], {}
    for name in names:
        sources[name] = read_text(places[name])
        imported = dict.fromkeys(imported_files(sources[name], places[name]))
        names += [each for each in imported if each in places and each not in names]
    if clashes := sorted(sources.keys() & {"baseline.py", "inputs.py", "model.py", REFERENCE}):
        raise Refusal(f"it imports {clashes[0]}, a name that the problem needs; rename that file")
    return {REFERENCE: sources.pop("reference.py")} | sources


def read_task(path: Path) -> Task:
    table = parse_yaml(read_text(path))
    if member(table, "lang", str, "a task") != "py":
        raise Refusal("its `lang` is not py, so it has no reference in PyTorch")
    if table.get("multi_gpu"):
        raise Refusal("it runs on several GPUs, and a kernel runs on one")
    task = Task(
        name=f"{path.parent.parent.name}_{path.parent.name.removesuffix('_py')}",
        description=member(table, "description", str, "a task", ""),
        sources=needed_sources(table, path.parent),
        tests=member(table, "tests", list, "a task", []),
        benchmarks=member(table, "benchmarks", list, "a task"),
    )
    if not task.benchmarks or not all(isinstance(c, dict) for c in task.tests + task.benchmarks):
        raise Refusal("it needs a benchmark, and each test and benchmark must be an object")
    return task
