"""Has Inductor fuse the small kernels that are left between champions, whose cost is their launch.

By itself it fuses only to save memory traffic, so it writes a KV cache's key and value apart.
"""

import math
from typing import Any

from torch._inductor.virtualized import V

SMALL_ELEMENTS = 1 << 14
MOST_OPERATIONS = 16


def is_small(operation: Any) -> bool:
    if operation.is_extern() or operation.is_template() or operation.is_reduction():
        return False
    elements = math.prod(operation.get_ranges()[0])
    return bool(V.graph.sizevars.statically_known_leq(elements, SMALL_ELEMENTS))


class SmallKernelChoices:
    """Inductor asks it only whether a fusion pays. Whether one is right it decides itself."""

    def __init__(self, own: Any) -> None:
        self.own = own

    def __getattr__(self, name: str) -> Any:
        choice = getattr(self.own, name)
        if name not in ("can_fuse", "can_fuse_horizontal"):
            return choice

        def pays(scheduler: Any, first: Any, second: Any, shared_bytes: int) -> bool:
            operations = [*first.get_nodes(), *second.get_nodes()]
            are_few = shared_bytes > 0 and len(operations) <= MOST_OPERATIONS
            return bool(choice(scheduler, first, second, shared_bytes)) or (
                are_few and all(map(is_small, operations))
            )

        return pays


def fusing_small_kernels() -> Any:
    """A context for a compilation."""
    return V.set_choices_handler(SmallKernelChoices(V.choices))
