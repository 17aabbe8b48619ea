"""One tensor as the content of a problem's data file."""

import ctypes
import json

import torch

NPY_TYPES = {
    torch.float64: "<f8",
    torch.float32: "<f4",
    torch.float16: "<f2",
    torch.bool: "|b1",
    torch.int8: "|i1",
    torch.uint8: "|u1",
    torch.int32: "<i4",
    torch.int64: "<i8",
}


def after(header: bytes, tensor: torch.Tensor) -> bytes:
    tensor = tensor.contiguous()
    # ctypes.string_at ends at 2 GiB.
    return header + memoryview((ctypes.c_char * tensor.nbytes).from_address(tensor.data_ptr()))


def as_npy(tensor: torch.Tensor) -> bytes:
    tensor = tensor if tensor.dtype in NPY_TYPES else tensor.float()
    shape = tuple(tensor.shape)
    header = str({"descr": NPY_TYPES[tensor.dtype], "fortran_order": False, "shape": shape})
    header += " " * (-(len(header) + 11) % 64) + "\n"
    return after(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode(), tensor)


def as_data_file(stem: str, tensor: torch.Tensor) -> tuple[str, bytes]:
    """Its name and content. NumPy has no bf16, and a model's weights would double in size."""
    if tensor.dtype != torch.bfloat16:
        return f"{stem}.npy", as_npy(tensor)
    entry = {"dtype": "BF16", "shape": list(tensor.shape), "data_offsets": [0, tensor.nbytes]}
    header = json.dumps({stem: entry})
    header += " " * (-len(header) % 8)
    return f"{stem}.safetensors", after(len(header).to_bytes(8, "little") + header.encode(), tensor)
