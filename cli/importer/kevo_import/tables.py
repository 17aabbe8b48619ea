"""The buffers that a module computes for itself, such as a causal mask or a table of positions.

Random values would not do for them: none is ever 0, so a kernel could ignore the mask.
"""

import ctypes

import torch

from . import Refusal
from .instance import build_module, load, state_of
from .source import Source
from .trace import Trace

MOST_BYTES = 32 << 20
DESCRIPTIONS = {
    torch.float64: "<f8",
    torch.float32: "<f4",
    torch.float16: "<f2",
    torch.bool: "|b1",
    torch.int8: "|i1",
    torch.uint8: "|u1",
    torch.int32: "<i4",
    torch.int64: "<i8",
}


def as_npy(tensor: torch.Tensor) -> bytes:
    tensor = (tensor if tensor.dtype in DESCRIPTIONS else tensor.float()).contiguous()
    shape = tuple(tensor.shape)
    header = str({"descr": DESCRIPTIONS[tensor.dtype], "fortran_order": False, "shape": shape})
    header += " " * (-(len(header) + 11) % 64) + "\n"
    elements = ctypes.string_at(tensor.data_ptr(), tensor.numel() * tensor.element_size())
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + elements


def is_buffer(key: int | str, tensor: torch.Tensor) -> bool:
    is_statistic = str(key).endswith(("running_mean", "running_var"))
    return isinstance(key, str) and not isinstance(tensor, torch.nn.Parameter) and not is_statistic


def find_tables(source: Source, traced: Trace) -> dict[str, bytes]:
    """By path, as .npy files. A buffer that is random, or all one value, is only a placeholder."""
    paths = [str(key) for key, tensor in traced.inputs.items() if is_buffer(key, tensor)]
    if not paths:
        return {}
    first, second = (state_from_seed(source, seed) for seed in (0, 1))
    tables = {
        path: as_npy(first[path])
        for path in paths
        if torch.equal(first[path], second[path]) and first[path].double().unique().numel() > 1
    }
    if sum(map(len, tables.values())) > MOST_BYTES:
        raise Refusal(
            f"its buffers {', '.join(tables)} hold over {MOST_BYTES >> 20} MiB of fixed values. "
            "Compute them in forward, or make them smaller with --set"
        )
    return tables


def state_from_seed(source: Source, seed: int) -> dict[str, torch.Tensor]:
    torch.manual_seed(seed)
    return state_of(build_module(load(source), "cpu"))
