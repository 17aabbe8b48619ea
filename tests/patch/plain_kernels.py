"""Gives a captured model plain, right kernels for the regions that kernels/ knows."""

import re
import tempfile
from pathlib import Path

from kevo.manifest import Manifest
from kevo.patching.champions import ask_kevo

KERNELS = Path(__file__).with_name("kernels")
# Each kernel's operations, as reference.py has them.
OPERATIONS = {
    "pow mean add rsqrt mul mul linear silu linear mul linear add": "gated_mlp",
    "layer_norm linear gelu linear add": "gelu_mlp",
    "conv2d batch_norm relu": "conv_relu",
}


def in_cpp(expressions):
    return [re.sub(r"[A-Z]\w*", r"a.\g<0>", expression) for expression in expressions]


def macros_of(kernel, region, part, text):
    shapes = [in_cpp(tensor.shape) for tensor in region.forward.inputs]
    row_step, column_step = in_cpp(region.forward.inputs[0].strides)[-2:]
    saved = [tensor for tensor in part.inputs if tensor.name.startswith("saved")]
    roles = {"INPUT": part.inputs, "OUTPUT": part.outputs, "SAVED": saved}
    macros = {
        f"{role}{i}": f"a.{tensor.name}"
        for role, tensors in roles.items()
        for i, tensor in enumerate(tensors)
    }
    if kernel == "conv_relu":
        names = ("IMAGES", "CHANNELS", "HEIGHT", "WIDTH")
        return macros | dict(zip(names, shapes[0], strict=True)) | {"FILTERS": shapes[1][0]}
    return macros | {
        "ROWS": " * ".join(f"({axis})" for axis in shapes[0][:-1]),
        "WIDTH": shapes[0][-1],
        "ROW_STEP": row_step,
        "COLUMN_STEP": column_step,
        "HIDDEN": shapes[3][0],
        "EPSILON": (re.findall(r"1e-\d+", text) or ["1e-5"])[0],
        "TRAINED": int(region.backward is not None),
        "SAVES": int(len(region.forward.outputs) > 1),
        "ADDS_NORMED": int("t4, t1)" in text),
    }


def sources_for(work, most=1):
    """By problem, for the first regions that have a kernel here."""
    sources = {}
    for region in Manifest.load(work).regions:
        text = (work / region.forward.problem / "reference.py").read_text("utf-8")
        kernel = OPERATIONS.get(" ".join(re.findall(r"= aten\.(\w+)", text)))
        if kernel is None or "stride=" in text or most == 0:
            continue
        most -= 1
        for part, suffix in zip(region.parts(), ("", "_backward"), strict=False):
            macros = macros_of(kernel, region, part, text).items()
            sources[part.problem] = (
                (KERNELS / "linear.cpp.in").read_text("utf-8")
                + "".join(f"#define {name} ({value})\n" for name, value in macros)
                + (KERNELS / f"{kernel}{suffix}.cpp.in").read_text("utf-8")
            )
    assert sources, f"no region of {work} has a kernel here"
    return sources


def crown(work, problem, source):
    """Has kevo confirm the source as the problem's champion, and returns the kernel's id."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as file:
        file.write(source)
        file.flush()
        kernel = ask_kevo("submit", work / problem, file.name)["id"]
    ask_kevo("pin", kernel)
    return kernel
