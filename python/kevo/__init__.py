"""kevo searches for faster CUDA and CPU kernels, and verifies them."""

import importlib

TYPE_CHECKING = False  # importing typing would slow every command down
if TYPE_CHECKING:
    from .capturing.capture import capture as capture
    from .comparing.comparison import compare as compare
    from .patching.api import patch as patch
    from .patching.patched import counts as counts
    from .patching.patched import unpatch as unpatch
    from .patching.replaying import CUDAGraph as CUDAGraph

# Where each public name is. They load PyTorch, which the commands must not wait for.
_HOMES = {
    "CUDAGraph": "patching.replaying",
    "capture": "capturing.capture",
    "compare": "comparing.comparison",
    "counts": "patching.patched",
    "patch": "patching.api",
    "unpatch": "patching.patched",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'kevo' has no attribute '{name}'")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
