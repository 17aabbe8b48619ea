"""Times a problem's baseline.py on tensors that the CUDA worker shares with it.

Standard input is a socket that carries one JSON line each way for each run. A request comes with a
descriptor for each tensor's buffer. The method is the worker's: L2 flushed, the stream held while
the work is queued, CUDA events round the call.
"""

from __future__ import annotations

import ctypes
import importlib
import json
import math
import os
import socket
import sys
import traceback
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]

channel = socket.socket(fileno=0)


def send(message: Message) -> None:
    channel.sendall(json.dumps(message).encode() + b"\n")


try:
    import torch
except ImportError:
    send({})
    sys.exit()

TYPE_NAMES = {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "i8": "int8",
    "u8": "uint8",
    "i32": "int32",
    "u32": "uint32",
    "i64": "int64",
}
HOLD_CYCLES = 2_000_000


def call_driver(function: str, *arguments: object) -> None:
    status = getattr(ctypes.CDLL("libcuda.so.1"), function)(*arguments)
    if status != 0:
        raise RuntimeError(f"{function} failed with CUDA error {status}")


class SharedBuffer:
    """One of the worker's buffers, mapped here for as long as a tensor refers to it."""

    def __init__(self, descriptor: int, size: int) -> None:
        self.size = ctypes.c_size_t(size)
        self.address = ctypes.c_uint64()
        handle = ctypes.c_uint64()
        zero = ctypes.c_uint64(0)
        as_descriptor = 1
        device_0_read_write = (ctypes.c_int * 3)(1, 0, 3)
        call_driver(
            "cuMemImportFromShareableHandle",
            ctypes.byref(handle),
            ctypes.c_void_p(descriptor),
            as_descriptor,
        )
        call_driver("cuMemAddressReserve", ctypes.byref(self.address), self.size, zero, zero, zero)
        call_driver("cuMemMap", self.address, self.size, zero, handle, zero)
        call_driver("cuMemRelease", handle)
        call_driver(
            "cuMemSetAccess", self.address, self.size, device_0_read_write, ctypes.c_size_t(1)
        )
        self.__cuda_array_interface__ = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (self.address.value, False),
            "version": 2,
        }

    def __del__(self) -> None:
        call_driver("cuMemUnmap", self.address, self.size)
        call_driver("cuMemAddressFree", self.address, self.size)


class Bench:
    def __init__(self, baseline: Callable[..., Any]) -> None:
        self.baseline = baseline
        self.buffers: dict[int, torch.Tensor] = {}
        l2_bytes = torch.cuda.get_device_properties(0).L2_cache_size
        self.flush = torch.empty(2 * l2_bytes, dtype=torch.uint8, device="cuda")

    def map_buffers(self, tensors: list[Message], descriptors: list[int]) -> None:
        known, self.buffers = self.buffers, {}
        for tensor, descriptor in zip(tensors, descriptors, strict=True):
            serial = tensor["buffer"]
            if serial not in known:
                shared = SharedBuffer(descriptor, tensor["buffer_bytes"])
                known[serial] = torch.as_tensor(shared, device="cuda")
            self.buffers[serial] = known[serial]
            os.close(descriptor)

    def view(self, tensor: Message) -> torch.Tensor:
        elements = self.buffers[tensor["buffer"]][tensor["offset"] :]
        elements = elements.view(getattr(torch, TYPE_NAMES[tensor["type"]]))
        return elements[: math.prod(tensor["shape"])].view(tensor["shape"])

    def run(self, request: Message) -> float:
        inputs = {t["name"]: self.view(t) for t in request["tensors"] if not t["output"]}
        outputs = [self.view(t) for t in request["tensors"] if t["output"]]
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        self.flush.zero_()
        if not request["cold"]:
            for tensor in inputs.values():
                tensor.flatten().view(torch.uint8).max()
        torch.cuda._sleep(HOLD_CYCLES)
        start.record()
        results = self.baseline(**inputs, **request["scalars"])
        stop.record()
        if outputs:
            results = results if isinstance(results, (tuple, list)) else [results]
            if len(results) != len(outputs):
                raise ValueError(f"it returned {len(results)} tensors for {len(outputs)} outputs")
            for output, result in zip(outputs, results, strict=True):
                output.copy_(result.reshape(output.shape))
        torch.cuda.synchronize()
        return float(start.elapsed_time(stop))


def serve(problem_folder: str) -> None:
    if not torch.cuda.is_available():
        send({})
        return
    torch.backends.cudnn.benchmark = True
    torch.set_grad_enabled(False)
    sys.path.insert(0, problem_folder)
    module = importlib.import_module("baseline")
    bench = Bench(module.baseline)
    version = torch.__version__.split("+")[0]
    send({"name": getattr(module, "NAME", f"PyTorch {version} eager")})
    while True:
        line, descriptors, _, _ = socket.recv_fds(channel, 1 << 20, 253)
        if not line:
            return
        request = json.loads(line)
        bench.map_buffers(request["tensors"], descriptors)
        send({"ms": bench.run(request)})


if __name__ == "__main__":
    try:
        serve(sys.argv[1])
    except Exception:  # noqa: BLE001 - whatever the user's code raises goes back to the user
        send({"error": traceback.format_exc(limit=-2).strip()})
