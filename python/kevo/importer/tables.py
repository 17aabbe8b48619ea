"""The buffers that a module computes for itself, such as a causal mask or a table of positions.

Random values would not do for them: none is ever 0, so a kernel could ignore the mask.
"""

import ctypes
from unittest import mock

import torch

from .instance import Key, build_module, is_held
from .source import Source
from .trace import Trace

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
    start = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode()
    # ctypes.string_at ends at 2 GiB.
    return start + memoryview((ctypes.c_char * tensor.nbytes).from_address(tensor.data_ptr()))


def fixed_state(source: Source, traced: Trace) -> dict[Key, torch.Tensor]:
    """The inputs, other than arguments and weights, that are the same whatever the seed."""
    parameters = dict(traced.instance.module.named_parameters())
    keys = [
        key
        for key in traced.inputs
        if isinstance(key, str) and key not in parameters
        if is_held(key) or not key.endswith(("running_mean", "running_var"))
    ]
    if not keys:
        return {}
    first, second = (state_from_seed(source, seed) for seed in (0, 1))
    return {key: first[key].detach() for key in keys if torch.equal(first[key], second[key])}


def state_from_seed(source: Source, seed: int) -> dict[Key, torch.Tensor]:
    source.forget_siblings()
    torch.manual_seed(seed)
    # What a file draws after a seed of its own is no easier for a kernel to compute.
    with mock.patch.object(torch, "manual_seed"):
        return build_module(source, "cpu", seed).tensors()
