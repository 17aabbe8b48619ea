"""The modes in which a comparison runs a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Way:
    compile: bool | str = False  # kevo.patch's argument
    recorded: bool = False  # each call is replayed as a CUDA graph


def modes_for(device_type: str, method: str) -> dict[str, list[Way]]:
    """Of a mode's ways, the first that works is used."""
    with_graphs, without = "max-autotune", "max-autotune-no-cudagraphs"
    # A cache that grows cannot be in a CUDA graph.
    modes = {"eager": [Way()], "compile": [Way(with_graphs), Way(without)]}
    if device_type != "cuda":
        return modes
    if method != "forward":  # `generate` reads its tokens on the host, between the steps
        return modes | {"graphs": [Way("reduce-overhead")]}
    return modes | {"graphs": [Way(recorded=True)], "compile+graphs": [Way(without, recorded=True)]}
