"""Names the places at which Dynamo had to leave a model's code to Python."""

import contextlib
import inspect
import linecache
import logging
import re
from collections.abc import Iterator

import torch

from ..manifest import Remark
from .calls import label_of

LOGGERS = ("torch._dynamo.symbolic_convert", "torch._dynamo.convert_frame")
BREAK = re.compile(r"in user code at (.+):(\d+)\nGraph Break Reason: (.*)", re.DOTALL)
FRAME = re.compile(r'File "(.+)", line (\d+)')


def module_at(model: torch.nn.Module, places: list[tuple[str, int]]) -> str:
    """The first module whose class holds one of these lines, the innermost first."""
    for file, line in places:
        for module in model.modules():
            for method in vars(type(module)).values():
                code = inspect.unwrap(method).__code__ if inspect.isfunction(method) else None
                if code and code.co_filename == file and line in (n for *_, n in code.co_lines()):
                    return label_of(model, module)
    return type(model).__name__


def remark_on(model: torch.nn.Module, message: str) -> Remark | None:
    found = BREAK.search(message)
    if not found:
        return None
    file, line = found[1], int(found[2])
    callers = [(name, int(number)) for name, number in reversed(FRAME.findall(message))]
    # Dynamo's own name for the cause comes just before its explanation.
    reason = found[3].partition("\n  Explanation")[0].strip().split("\n")[-1]
    operation = linecache.getline(file, line).strip() or f"line {line} of {file}"
    return Remark(module_at(model, [(file, line), *callers]), operation, reason)


@contextlib.contextmanager
def graph_breaks(model: torch.nn.Module) -> Iterator[list[Remark]]:
    """Dynamo's log is the only record of a break that makes it skip a whole function."""
    remarks: list[Remark] = []

    def take(record: logging.LogRecord) -> bool:
        remark = remark_on(model, record.getMessage())
        known = [(each.module, each.operation) for each in remarks]
        if remark and (remark.module, remark.operation) not in known:
            remarks.append(remark)
        return False

    with contextlib.ExitStack() as undo:
        for name in LOGGERS:
            logger = torch._logging.getArtifactLogger(name, "graph_breaks")
            undo.callback(logger.setLevel, logger.level)
            undo.callback(logger.removeFilter, take)
            logger.setLevel(logging.DEBUG)
            logger.addFilter(take)
        yield remarks
