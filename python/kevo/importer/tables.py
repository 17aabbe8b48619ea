"""The buffers that a module computes for itself, such as a causal mask or a table of positions.

Random values would not do for them: none is ever 0, so a kernel could ignore the mask.
"""

from unittest import mock

import torch

from .instance import Key, build_module, is_held
from .source import Source
from .trace import Trace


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
