"""The rules by which an input's values may be generated, going by the module's own examples.

An input keeps a structure that its examples show, such as a mask's. Otherwise it is as free as the
operation allows: get_inputs() often draws from [0, 1), and a kernel that is right only there, such
as a copy in place of ReLU, must not pass.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

from . import snippets
from .instance import Key
from .trace import Trace

VARIANCES = (0.0625, 4.0)
MAX_SENTINELS = 4
SAMPLE_SIZE = 1 << 18
SEARCHES = {"searchsorted", "bucketize"}


@dataclass(frozen=True)
class Rule:
    """The first two go to problem.toml, and the others to inputs.py."""

    range: tuple[float, float] | None = None
    sentinels: tuple[float, ...] = ()
    from_example: bool = False  # or else from the judge's families
    change: Callable[[torch.Tensor], torch.Tensor] | None = None


class Examples:
    """One input in two draws."""

    def __init__(self, first: torch.Tensor, second: torch.Tensor) -> None:
        self.tensor = first
        self.draws = [draw.flatten().double() for draw in (first, second)]
        self.is_fixed = torch.equal(*(draw.nan_to_num() for draw in self.draws))
        self.low = min(float(draw.min()) for draw in self.draws)
        self.high = max(float(draw.max()) for draw in self.draws)
        flat = self.draws[0]
        if len(flat) > SAMPLE_SIZE:
            flat = flat[torch.randint(len(flat), (SAMPLE_SIZE,))]
        values, counts = flat.unique(return_counts=True)
        self.frequent: list[float] = values[counts >= max(3, len(flat) / 50)].tolist()
        self.values = {self.low, self.high, *values[: MAX_SENTINELS + 1].tolist()}

    def is_constant(self) -> bool:
        return self.low == self.high

    def is_mask(self) -> bool:
        """Of two values; a floating one may have a few more."""
        most = MAX_SENTINELS if self.tensor.is_floating_point() else 2
        is_evident = self.tensor.numel() >= 4 * len(self.values)
        is_usual = self.values <= {0, 1} or self.values in ({-1, 1}, {0, -torch.inf})
        return self.tensor.dim() > 0 and 1 < len(self.values) <= most and (is_evident or is_usual)

    def is_sorted(self) -> bool:
        if self.tensor.dim() == 0 or self.tensor.shape[-1] < 3:
            return False
        shape = self.tensor.shape
        return all(bool((draw.view(shape).diff() >= 0).all()) for draw in self.draws)

    def counts_up(self) -> bool:
        return self.is_sorted() and bool((self.tensor.diff() == 1).all())

    def sentinels(self) -> tuple[float, ...]:
        """Frequent values, and an extreme that two random draws share."""
        found = set(self.values if self.is_mask() else self.frequent)
        if not self.is_fixed and self.tensor.element_size() >= 4:
            for end in (torch.min, torch.max):
                if end(self.draws[0]) == end(self.draws[1]):
                    found.add(float(end(self.draws[0])))
        finite = sorted(value for value in found if abs(value) < torch.inf)
        return tuple(finite) if len(finite) <= MAX_SENTINELS else ()


def floating_rules(key: Key, examples: Examples, traced: Trace, has_file: bool) -> list[Rule]:
    is_argument = isinstance(key, int)
    is_telling = is_argument or not examples.is_constant()  # state often starts as zeros
    sentinels = examples.sentinels() if is_telling else ()
    own = Rule(sentinels=sentinels, from_example=True)
    if examples.is_mask():
        varied = replace(own, change=snippets.shuffled_mask)
        return [Rule(sentinels=sentinels), own] if has_file else [varied, own]
    if str(key).endswith("running_var"):
        return [Rule((min(examples.low, VARIANCES[0]), max(examples.high, VARIANCES[1]))), own]
    free = [Rule(sentinels=sentinels), Rule()]
    if sentinels and examples.is_constant():  # a mask that happens to keep everything
        free.insert(0, Rule(sentinels=tuple(sorted({0.0, *sentinels}))))
    is_deliberate = not examples.is_fixed and examples.tensor.numel() >= 8
    if examples.is_sorted() and (is_deliberate or traced.seen.operations & SEARCHES):
        return [Rule(change=snippets.made_ascending), own]
    if examples.low >= 0:
        free.append(Rule(change=snippets.made_positive))
    if examples.low >= 0 and examples.high <= 1:
        free.append(Rule((0, 1), change=snippets.inside_0_to_1))
    elif examples.low >= -1 and examples.high <= 1:
        free.append(Rule((-1, 1), change=snippets.inside_minus_1_to_1))
    if examples.is_fixed and examples.tensor.dim() > 0:
        free.append(replace(own, change=snippets.shuffled_values))
    return [*free, own]


def variation_of(
    examples: Examples, traced: Trace, may_be_related: bool
) -> Callable[[torch.Tensor], torch.Tensor] | None:
    """For integers, so that a kernel cannot pass by knowing their values."""
    if examples.is_mask():
        return snippets.shuffled_mask
    if not examples.is_fixed:
        return None
    if examples.is_constant():
        return snippets.up_to_its_value if examples.low >= 0 else None
    if examples.counts_up():
        return None if traced.seen.operations & SEARCHES else snippets.shuffled_values
    if may_be_related:
        return None
    if examples.is_sorted() and examples.low >= 0:
        return snippets.shuffled_gaps
    return snippets.shuffled_values


def candidate_rules(
    traced: Trace, examples: dict[Key, Examples], with_files: set[Key]
) -> dict[Key, list[Rule]]:
    """For each input, from the freest to the example as it is. `examples` may lack any."""
    integers = [key for key, tensor in traced.inputs.items() if not tensor.is_floating_point()]
    # One of these may be computed from a plain randint, which must then come from the same draw.
    structured = [key for key in integers if key not in traced.bounds and key not in with_files]
    fixed = [
        key
        for key in structured
        if key in examples and examples[key].is_fixed
        if not (examples[key].is_mask() or examples[key].is_constant() or examples[key].counts_up())
    ]

    def integer_rules(key: Key) -> list[Rule]:
        ends = (0, 1) if traced.inputs[key].dtype == torch.bool else traced.bounds.get(key)
        own = Rule(ends, from_example=True)
        if key in with_files or not structured:
            return [Rule(ends), own]
        change = variation_of(examples[key], traced, len(fixed) > 1) if key in examples else None
        return [replace(own, change=change), own]

    def rules_of(key: Key) -> list[Rule]:
        if key in integers:
            return integer_rules(key)
        if key in examples:
            return floating_rules(key, examples[key], traced, key in with_files)
        return [Rule(VARIANCES if str(key).endswith("running_var") else None)]

    return {key: list(dict.fromkeys(rules_of(key))) for key in traced.inputs}
