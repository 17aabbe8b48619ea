"""Runs a small copy of the module, to learn what its inputs may be and whether it can be judged."""

import torch

from . import Refusal
from .holdings import changed_places, plain_name
from .instance import Key, as_tensors, build
from .source import Source
from .structure import Rule
from .trace import Trace

Values = dict[Key, torch.Tensor]
Rules = dict[Key, Rule]


def are_same(left: list[torch.Tensor], right: list[torch.Tensor]) -> bool:
    pairs = zip(left, right, strict=True)
    return all(torch.equal(a.double().nan_to_num(), b.double().nan_to_num()) for a, b in pairs)


def refuse_remembering(places: list[str]) -> Refusal:
    return Refusal(
        f"forward keeps {', '.join(map(plain_name, places[:4]))} from one call to the next, and a "
        "kernel's state must be tensors of fixed shapes. Make it a buffer in __init__, or pass it "
        "as an argument"
    )


class Probe:
    def __init__(self, source: Source, traced: Trace) -> None:
        self.source, self.traced = source, traced
        self.instance = build(source, "cpu")
        found = self.instance.tensors()
        self.own = {key: found[key].detach().clone() for key in traced.inputs if key in found}
        self.changed: set[Key] = set()  # also in ways that a trace does not show
        self.example_is_finite = True

    def run(self, values: Values) -> list[torch.Tensor]:
        """The outputs, and then the inputs that are updated."""
        given = self.own | values
        for key, value in given.items():
            if isinstance(key, int):
                self.instance.arguments[key] = value.clone()
            else:
                self.instance.tensor(key).data = value.clone()
        results = as_tensors(self.instance.forward())
        after = {key: self.instance.tensor(key) for key in given}
        self.changed |= {key for key in given if not are_same([given[key]], [after[key]])}
        results += [after[key] for key in given if key in self.traced.changed]
        return [result.double().clone() for result in results]

    def draw_one(self, own: torch.Tensor, rule: Rule, scale: float) -> torch.Tensor:
        value = own
        if not rule.from_example and own.is_floating_point():
            value = torch.empty(own.shape)
            value = value.uniform_(*rule.range) if rule.range else value.normal_(0, scale)
            for sentinel in rule.sentinels:
                value.view(-1)[torch.randint(own.numel(), (own.numel() // 8 + 1,))] = sentinel
            value = value.to(own.dtype)
        return rule.change(value) if rule.change else value

    def draw(self, rules: Rules, scale: float = 1) -> Values:
        return {key: self.draw_one(own, rules[key], scale) for key, own in self.own.items()}

    def is_defined(self, rules: Rules) -> bool:
        try:
            outputs = [output for _ in range(3) for output in self.run(self.draw(rules))]
        except Exception:  # the module's own checks, or PyTorch's, may raise anything
            return False
        if self.example_is_finite:
            return all(output.isfinite().all() for output in outputs)
        return not any(output.isnan().any() for output in outputs)

    def freest_rules(self, candidates: dict[Key, list[Rule]]) -> Rules:
        rules = {key: options[0] for key, options in candidates.items()}
        example = self.run({})
        self.example_is_finite = all(output.isfinite().all() for output in example)
        if self.is_defined(rules):
            return rules
        if any(output.isnan().any() for output in example):
            raise Refusal("forward gives NaN on its own get_inputs(), and on random tensors")
        rules = {key: options[-1] for key, options in candidates.items()}
        for key, options in candidates.items():
            allowed = (rule for rule in options[:-1] if self.is_defined(rules | {key: rule}))
            rules[key] = next(allowed, options[-1])
        return rules

    def refuse_other_state(self) -> None:
        """A cache may stay, but nothing that counts, grows or reaches a later result."""
        if not self.traced.remembered:
            return
        other: Values = {
            key: own * (1 + torch.rand(own.shape) / 2).to(own.dtype) / 1.5
            for key, own in self.own.items()
            if isinstance(key, int) and own.is_floating_point()
        }
        self.run({})
        summaries = self.instance.summaries()
        later = self.run(other)
        if changing := changed_places(summaries, self.instance.summaries()):
            raise refuse_remembering(changing)
        if not are_same(later, Probe(self.source, self.traced).run(other)):
            raise refuse_remembering(self.traced.remembered)

    def refuse_unfit(self, rules: Rules) -> None:
        first = self.run({})
        if not are_same(first, self.run({})):
            raise Refusal(
                "forward draws random numbers even in evaluation mode, so it has no one right "
                "result. Pass the random values in as an argument"
            )
        others = [self.run(self.draw(rules, scale)) for scale in (1, 0.01, 100)]
        if any(output.shape != first[i].shape for o in others for i, output in enumerate(o)):
            raise Refusal("the shape of its result depends on the inputs' values; pad it to one")
        all_vary = all(
            own.is_floating_point() and not rules[key].from_example for key, own in self.own.items()
        )
        if all_vary and all(are_same(first, other) for other in others):
            raise Refusal(
                "its result is the same whatever the inputs and parameters are, so a kernel that "
                "computes nothing would pass"
            )
