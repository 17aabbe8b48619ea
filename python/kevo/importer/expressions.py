"""Finds the expression over dynamic dims that gives a length at every point where it was seen."""

import itertools
import math
from collections.abc import Iterator, Sequence

from ..manifest import evaluate

Point = dict[str, int]  # a value for each dim
MAX_DEGREE = 4
MAX_DIVISOR = 32


def plus(expression: str, offset: int) -> str:
    return f"{expression} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else expression


def product(factors: Sequence[str]) -> str:
    number = math.prod(int(factor) for factor in factors if factor.isdigit())
    others = [factor for factor in factors if not factor.isdigit()]
    if len(others) > 1 or number != 1:
        others = [f"({factor})" if set(factor) & set("+-/") else factor for factor in others]
    return " * ".join(([str(number)] if number != 1 or not others else []) + others)


def guesses(value: int, point: Point) -> Iterator[str]:
    """Expressions that give `value` at one point, the simplest first."""
    yield str(value)
    for degree in range(1, MAX_DEGREE + 1):
        for names in itertools.combinations_with_replacement(point, degree):
            factor, rest = divmod(value, math.prod(point[name] for name in names))
            if factor > 0 and rest == 0:
                yield product([str(factor), *names])
    for names in [*itertools.combinations(point, 2), *itertools.combinations(point, 1)]:
        yield plus(" + ".join(names), value - sum(point[name] for name in names))
    for larger, smaller in itertools.permutations(point, 2):
        yield plus(f"{larger} - {smaller}", value - point[larger] + point[smaller])
    for name, length in point.items():
        for step in (*range(2, MAX_DIVISOR + 1), 64, 128):  # a convolution's stride, or a block
            yield plus(f"{step} * {name}", value - step * length)
            for offset in range(value * step - length, (value + 1) * step - length):
                yield f"({plus(name, offset)}) / {step}"


def express(values: Sequence[int], points: Sequence[Point]) -> str | None:
    for guess in guesses(values[0], points[0]):
        pairs = zip(values, points, strict=True)
        if all(evaluate(guess, point) == value for value, point in pairs):
            return guess
    return None


def probes(ranges: dict[str, tuple[int, int]]) -> list[Point]:
    """Points that tell expressions apart: the ends, and runs of each dim on its own."""
    middle = {
        name: min(high, low + 2 + 3 * place)
        for place, (name, (low, high)) in enumerate(ranges.items())
    }
    points = [middle, *({name: ends[end] for name, ends in ranges.items()} for end in (0, 1))]
    for name, (low, high) in ranges.items():
        points += [middle | {name: max(low, high - less)} for less in (0, 1, 2)]
    return [point for place, point in enumerate(points) if point not in points[:place]]


def as_written(expression: str) -> int | str:
    """As problem.toml has it."""
    return int(expression) if expression.isdigit() else expression
