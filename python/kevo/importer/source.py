"""The text of a module's file, and the values at its top level that set its sizes."""

import ast
import difflib
import os
import sys
import traceback
import types
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from . import Refusal, first_line

ENTRIES = ("Model", "get_inputs", "get_init_inputs")


def assigned_names(statement: ast.stmt) -> list[str]:
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return []
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def is_derived(statement: ast.stmt) -> bool:
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    return any(isinstance(name.ctx, ast.Load) and name.id != "int" for name in names)


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    dtype: str = ""  # what the module and its floating arguments are converted to, if anything

    def statements(self) -> list[ast.stmt]:
        return ast.parse(self.text, self.path).body

    def load(self) -> types.ModuleType:
        model = types.ModuleType("model")
        model.__file__ = self.path
        exec(compile(self.text, self.path, "exec"), vars(model))
        if missing := [entry for entry in ENTRIES if entry not in vars(model)]:
            raise Refusal(
                f"it does not define {' or '.join(missing)}. It needs a torch.nn.Module called "
                "Model, get_init_inputs() for its constructor's arguments, and get_inputs() for "
                "those of forward"
            )
        return model

    def siblings(self) -> dict[str, Path]:
        """The files beside this one that it has imported, by their modules' names."""
        folder, found = os.path.dirname(self.path), {}
        beside = {entry.removesuffix(".py") for entry in os.listdir(folder)}
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] not in beside:
                continue
            file = getattr(module, "__dict__", {}).get("__file__")
            stem = f"{folder}/{name.replace('.', '/')}"
            if isinstance(file, str) and file in (f"{stem}.py", f"{stem}/__init__.py"):
                found[name] = Path(file)
        return found

    def forget_siblings(self) -> None:
        """The next load then runs them anew."""
        for name in self.siblings():
            del sys.modules[name]

    def base_names(self) -> list[str]:
        """The top-level names whose values do not follow from others."""
        last = {name: line for line in self.statements() for name in assigned_names(line)}
        return [name for name, line in last.items() if not is_derived(line)]

    def with_values(self, values: Mapping[str, object]) -> "Source":
        """Follows each assignment of these names with another, so derived values change too."""
        statements = self.statements()
        known = sorted({name for line in statements for name in assigned_names(line)})
        for name in values.keys() - known:
            near = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean {near[0]}?" if near else f"it has: {', '.join(known) or 'none'}"
            raise Refusal(f"it sets no '{name}' at its top level; {hint}")
        lines = self.text.split("\n")
        for statement in reversed(statements):
            end = statement.end_lineno
            changed = [name for name in assigned_names(statement) if name in values]
            lines[end:end] = [f"{name} = {values[name]!r}  # set on import" for name in changed]
        return replace(self, text="\n".join(lines))

    def describe(self, error: BaseException) -> str:
        """The error on one line, with the innermost place in this file."""
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == self.path]
        place = f" in {own[-1].name}" if own else ""
        return f"{type(error).__name__}{place}: {first_line(error)}"
