"""Learns from the module's own values what a trace on meta tensors cannot show."""

import torch

from .instance import Key, build, is_held
from .probe import Probe, Rules, refuse_remembering
from .sizes import GIB, miniature
from .source import Source
from .structure import Examples, candidate_rules
from .tables import fixed_state
from .trace import Trace, current_tensors, is_alike

# Larger inputs are looked at in a small copy of the module.
MAX_EXAMPLE_BYTES = 256 << 20


def examples_of(source: Source, keys: list[Key]) -> dict[Key, Examples]:
    first, second = (build(source, "cpu", seed).tensors() for seed in (0, 1))
    return {
        key: Examples(first[key].detach(), second[key].detach())
        for key in keys
        if key in first and is_alike(second.get(key), first[key])
    }


def refuse_changing_shapes(traced: Trace) -> None:
    now = current_tensors(traced.instance, list(traced.inputs))
    if any(not is_alike(now[key], old) for key, old in traced.inputs.items()):
        raise refuse_remembering(traced.remembered)


def examine(source: Source, traced: Trace) -> tuple[Rules, dict[Key, torch.Tensor]]:
    """Returns each input's rule, and the tables. Completes the trace, or refuses the module."""
    refuse_changing_shapes(traced)
    fixed = fixed_state(source, traced)
    traced.constants = [key for key in fixed if is_held(key) and key not in traced.changed]
    for key in traced.constants:
        del traced.inputs[key]
    # One that is all one value is only a placeholder.
    tables = {
        key: tensor
        for key, tensor in fixed.items()
        if key in traced.inputs and tensor.double().min() != tensor.double().max()
    }
    small = miniature(source)
    can_run = small.bytes <= 4 * GIB  # if not, its sizes are not at the top level
    examples = {}
    if traced.input_bytes() <= MAX_EXAMPLE_BYTES:
        examples = examples_of(source, list(traced.inputs))
    elif can_run:
        examples = examples_of(small.source(), list(traced.inputs))
    candidates = candidate_rules(traced, examples, set(tables))
    if not can_run:
        return {key: options[0] for key, options in candidates.items()}, tables
    probe = Probe(small.source(), traced)
    probe.refuse_other_state()
    rules = probe.freest_rules(candidates)
    probe.refuse_unfit(rules)
    traced.changed |= probe.changed
    return rules, tables
