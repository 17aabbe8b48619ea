"""The dims of a problem, from the lengths that its tensors' axes have in each workload."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from ..importer.names import Names

Column = tuple[int, ...]  # a value for each workload


def varies(column: Column) -> bool:
    return min(column) != max(column)


def plus(number: int) -> str:
    return f" {'-+'[number > 0]} {abs(number)}" if number else ""


class Dims:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.columns: dict[str, Column] = {}

    def declare(self, wish: str, column: Column) -> str:
        name = self.names.take(wish)
        self.columns[name] = column
        return name

    def dynamic(self) -> dict[str, Column]:
        return {name: column for name, column in self.columns.items() if varies(column)}

    def table(self) -> dict[str, Any]:
        table: dict[str, Any] = {name: column[0] for name, column in self.columns.items()}
        for name, column in self.dynamic().items():
            step = {"multiple_of": math.gcd(*column)} if math.gcd(*column) > 1 else {}
            table[name] = {"min": min(column), "max": max(column)} | step
        return table

    def guesses(self, first: int) -> Iterator[tuple[str, list[int]]]:
        """Usual formulas with their values, the simplest first. Constants are fitted to `first`."""
        dims = self.dynamic().items()
        yield from ((a, list(xs)) for a, xs in dims)
        for a, xs in dims:
            factor, divisor = first // xs[0], max(1, xs[0] // first)
            yield f"{a} * {factor}", [x * factor for x in xs]
            yield f"{a} / {divisor}", [x // divisor for x in xs]
            yield a + plus(first - xs[0]), [x + first - xs[0] for x in xs]
            for tile in (2**power for power in range(1, 11)):
                yield f"({a} + {tile - 1}) / {tile}", [-(-x // tile) for x in xs]
        for (a, xs), (b, ys) in itertools.permutations(dims, 2):
            pairs = list(zip(xs, ys, strict=True))
            yield f"{a} * {b}", [x * y for x, y in pairs]
            for sign, step in (("+", 1), ("-", -1)):
                rest = first - xs[0] - step * ys[0]
                yield f"{a} {sign} {b}{plus(rest)}", [x + step * y + rest for x, y in pairs]

    def formula_for(self, column: Column) -> str | None:
        """It holds in every workload, and the problem is judged in no other."""
        if not varies(column):
            return str(column[0])
        guesses = self.guesses(column[0] or 1)
        return next((text for text, values in guesses if tuple(values) == column), None)
