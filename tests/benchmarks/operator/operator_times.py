"""Builds the export `tiny`, and times its calls in CPU time of the calling thread."""

import importlib
import json
import resource
import runpy
import statistics
import sys
import time
import timeit
from pathlib import Path

import torch


def run(export, device):
    python = Path(export, "python")
    interface = json.loads((python / "kevo_tiny/interface.json").read_text("utf-8"))
    build_library = runpy.run_path(str(python / "kevo_build.py"))["build_library"]
    build_library(Path(export), interface, python / "kevo_tiny/kernels.so")
    compilers = resource.getrusage(resource.RUSAGE_CHILDREN)
    sys.path.append(str(python))
    package = importlib.import_module("kevo_tiny")

    x, b, w = (torch.randn(shape, device=device) for shape in [(4, 8), (4, 8), (1024, 1024)])
    prepared, cached = package.prepare(w), torch.ops.kevo_tiny.run_cached.default
    calls = {
        "the operator, given `prepared`": lambda: package.tiny(x, b, w, prepared),
        "as ModelNew and a patched model call it": lambda: cached(x, b, w),
        "with a keyword argument": lambda: package.tiny(x, b, w, prepared=prepared),
        "PyTorch's own torch.ops.aten.addcmul": lambda: torch.ops.aten.addcmul.default(x, b, b),
    }
    rows = []
    for name, call in calls.items():
        torch.testing.assert_close(
            call()[0, 0], (x + b * b if "aten" in name else x * w[0, 0] + b)[0, 0]
        )
        # Too few in a row to fill a GPU's queue.
        wait = torch.cuda.synchronize if device == "cuda" else "pass"
        batches = timeit.repeat(call, wait, timer=time.thread_time, repeat=101, number=200)
        rows.append({"call": name, "us": statistics.median(batches) / 200 * 1e6})
    return {"calls": rows, "build_s": compilers.ru_utime + compilers.ru_stime}
