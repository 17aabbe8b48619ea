"""What `prepare` made of a module's constants, kept until they change."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from .layouts import span_of

SAMPLES = 1021


class TrackedParameter(torch.nn.Parameter):  # type: ignore[misc]
    """PyTorch does not count a write through `.data`, such as the merging of an adapter. This
    parameter does."""

    @property
    def data(self) -> torch.Tensor:
        return self.detach()

    @data.setter
    def data(self, value: torch.Tensor) -> None:
        torch.Tensor.data.__set__(self, value)
        torch.autograd.graph.increment_version(self)


def sample_of(tensor: torch.Tensor) -> bytes:
    """Bytes from all over a CPU tensor. They show a write that PyTorch does not count, such as
    NumPy's. On a GPU, reading them would stall the stream."""
    if not tensor.is_cpu:
        return b""
    size = span_of(tensor)
    memory = memoryview((ctypes.c_char * size).from_address(tensor.data_ptr())).cast("B")
    return memory.tobytes() if size <= 64 * SAMPLES else memory[:: size // SAMPLES | 1].tobytes()


class Entry(NamedTuple):
    owners: list[Any]  # weak references, whose callbacks drop the entry
    state: list[Any]
    prepared: torch.Tensor


class PreparedCache:
    def __init__(self, prepare: Callable[..., torch.Tensor]) -> None:
        self.prepare = prepare
        self.entries: dict[tuple[int, ...], Entry] = {}

    def get(self, constants: Sequence[torch.Tensor]) -> torch.Tensor:
        device = constants[0].device
        # A CUDA graph must prepare for itself, and an inference tensor has no version.
        capturing = device.type == "cuda" and torch.cuda.is_current_stream_capturing()
        if capturing or any(x.is_inference() for x in constants):
            return self.prepare(*constants)
        stream = torch._C._cuda_getCurrentRawStream(device.index) if device.type == "cuda" else 0
        key = (stream, *(x.data_ptr() for x in constants))
        state = [(id(x), x._version, sample_of(x)) for x in constants]
        entry = self.entries.get(key)
        if entry is None or entry.state != state:
            for x in constants:
                if type(x) is torch.nn.Parameter:
                    x.__class__ = TrackedParameter
            # Storages, since torch.utils.swap_tensors refuses a tensor with a weak reference. When
            # one dies, its address may be used again.
            owners = [
                weakref.ref(x.untyped_storage(), lambda _: self.entries.pop(key, None))
                for x in constants
            ]
            entry = self.entries[key] = Entry(owners, state, self.prepare(*constants))
        return entry.prepared
