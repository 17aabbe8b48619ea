"""The worker's buffers, mapped into this process through the CUDA driver."""

import ctypes
import functools

import torch

AS_DESCRIPTOR = 1  # CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
DEVICE_0_READ_WRITE = (ctypes.c_int * 3)(1, 0, 3)  # a CUmemAccessDesc


@functools.cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call_driver(function: str, *arguments: object) -> None:
    status = getattr(driver(), function)(*arguments)
    if status != 0:
        raise RuntimeError(f"{function} failed with CUDA error {status}")


class Mapping:
    """Lasts for as long as a tensor refers to it, and so does the buffer's memory."""

    def __init__(self, descriptor: int, size: int) -> None:
        self.size = ctypes.c_size_t(size)
        self.address = ctypes.c_uint64()
        handle = ctypes.c_uint64()
        zero = ctypes.c_uint64(0)
        call_driver(
            "cuMemImportFromShareableHandle",
            ctypes.byref(handle),
            ctypes.c_void_p(descriptor),
            AS_DESCRIPTOR,
        )
        call_driver("cuMemAddressReserve", ctypes.byref(self.address), self.size, zero, zero, zero)
        call_driver("cuMemMap", self.address, self.size, zero, handle, zero)
        call_driver("cuMemRelease", handle)
        call_driver(
            "cuMemSetAccess", self.address, self.size, DEVICE_0_READ_WRITE, ctypes.c_size_t(1)
        )

    def __del__(self) -> None:
        driver().cuMemUnmap(self.address, self.size)
        driver().cuMemAddressFree(self.address, self.size)

    def bytes_at(self, offset: int, count: int) -> torch.Tensor:
        return torch.as_tensor(Window(self, offset, count), device="cuda")


class Window:
    """Part of a mapping, in the form that PyTorch wraps without a copy and then keeps alive."""

    def __init__(self, mapping: Mapping, offset: int, count: int) -> None:
        self.mapping = mapping
        self.__cuda_array_interface__ = {
            "shape": (count,),
            "typestr": "|u1",
            "data": (mapping.address.value + offset, False),
            "version": 2,
        }
