"""A region's operations as lines of Python, with gaps for the lengths that they name."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Node

from .operations import arguments_of, is_part, is_size, is_tensor, is_view, name_of, value_of

# The arguments that hold lengths. Others, such as a convolution's stride, are part of the program.
LENGTHS = {"size", "sizes", "shape", "start", "end", "length", "input_sizes"}
LEFT_OUT = {"device", "layout", "pin_memory", "implicit"}
RESHAPES = {"view", "_unsafe_view", "reshape"}
TO_THE_END = 2**63 - 1


def literal(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value)


def is_unchanged(node: Node) -> bool:
    """Whether it gives its input's values, and may or may not be there in another trace."""
    if name_of(node) == "slice":
        named = arguments_of(node)
        return not named["start"] and named["end"] in (None, TO_THE_END) and named["step"] == 1
    return name_of(node) in ("contiguous", "alias")


class Program:
    """In `templates`, {0} stands for operand 0, and {s[0]} for size 0."""

    def __init__(self, nodes: list[Node], results: list[Node]) -> None:
        self.operands: list[Node] = []
        self.sizes: list[int | Node] = []
        self.templates: list[tuple[Node, str]] = []
        self._inside = set(nodes)
        self._names: dict[Node, str] = {}
        for node in nodes:
            if not is_view(node):  # it is written where it is read, wherever the model made it
                self._add(node)
        self.returned = [self._name(node) for node in results]

    def _add(self, node: Node) -> str:
        call = self._call(node)
        name = self._names[node] = f"t{len(self.templates) + 1}"
        self.templates.append((node, f"{name} = {call}"))
        return name

    def _name(self, node: Node) -> str:
        if node in self._names:
            return self._names[node]
        if node in self._inside:
            return self._name(node.args[0]) if is_unchanged(node) else self._add(node)
        self._names[node] = f"{{{len(self.operands)}}}"
        self.operands.append(node)
        return self._names[node]

    def _word(self, value: Any, is_length: bool) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(self._word(item, is_length) for item in value)}]"
        if isinstance(value, Node) and not is_size(value):
            return self._name(value)
        if isinstance(value, Node) or (is_length and type(value) is int and value != TO_THE_END):
            self.sizes.append(value)
            return f"{{s[{len(self.sizes) - 1}]}}"
        return literal(value).replace("{", "{{").replace("}", "}}")

    def _call(self, node: Node) -> str:
        if is_part(node):
            return f"{self._name(node.args[0])}[{node.args[1]}]"
        name, named = name_of(node), arguments_of(node)
        if name == "to":
            return f"{self._name(node.args[0])}.to({value_of(node).dtype})"
        if name == "rms_norm" and named["eps"] is None:  # it would follow the truth's type
            is_double = value_of(node).dtype == torch.float64
            named["eps"] = torch.finfo(torch.float64 if is_double else torch.float32).eps
        words: list[str] = []
        is_positional = True
        for parameter in node.target._schema.arguments:
            value, has_default = named[parameter.name], parameter.has_default_value()
            if parameter.name == "device" and not any(map(is_tensor, node.all_input_nodes)):
                words.append("device={0}.device")
            is_default = has_default and value in (parameter.default_value, TO_THE_END)
            if parameter.name in LEFT_OUT or is_default:
                is_positional = False
                continue
            word = self._word(value, parameter.name in LENGTHS)
            is_positional &= not parameter.kwarg_only and (not has_default or type(value) is Node)
            words.append(word if is_positional else f"{parameter.name}={word}")
        # A problem's operand may be laid out otherwise than in the model.
        function = "aten.reshape.default" if name in RESHAPES else str(node.target)
        return f"{function}({', '.join(words)})"

    def lines(self) -> list[tuple[str, object]]:
        """What identifies it."""
        typed = [(text, value_of(n).dtype if is_tensor(n) else None) for n, text in self.templates]
        return [*typed, ("return", self.returned)]

    def spelled(self, operands: Sequence[str], sizes: Sequence[str]) -> tuple[list[str], list[str]]:
        """The statements, and the names of the results."""
        statements = [text.format(*operands, s=sizes) for _, text in self.templates]
        return statements, [text.format(*operands) for text in self.returned]
