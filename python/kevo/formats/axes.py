"""The axes of a definition: their values in a workload, and the formulas that relate them."""

import ast
import contextlib
from typing import Any

from ..importer import Refusal

# What an expression of problem.toml can say too.
PLAIN = (ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod, ast.Name, ast.Load)
ARITHMETIC = (*PLAIN, ast.Constant, ast.Div, ast.Pow, ast.UnaryOp, ast.UAdd, ast.USub)
LOGIC = (*ARITHMETIC, ast.Compare, ast.cmpop, ast.BoolOp, ast.boolop)


def parsed(text: str, allowed: tuple[type, ...]) -> ast.expr | None:
    with contextlib.suppress(SyntaxError, ValueError):
        tree = ast.parse(text.strip(), mode="eval").body
        if all(isinstance(node, allowed) for node in ast.walk(tree)):
            return tree
    return None


def names_in(tree: ast.expr) -> list[str]:
    return [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]


def value_of(text: str, allowed: tuple[type, ...], axes: dict[str, int]) -> Any:
    """None unless it is made of numbers and those axes."""
    tree = parsed(text, allowed)
    if tree is not None and axes.keys() >= set(names_in(tree)):
        with contextlib.suppress(ArithmeticError, TypeError):
            return eval(ast.unparse(tree), {}, dict(axes))
    return None


def resolved(known: dict[str, int], formulas: dict[str, str]) -> dict[str, int]:
    values = dict(known)
    for _ in formulas:  # one may use another that stands below it
        for name in formulas.keys() - values.keys():
            value = value_of(formulas[name], ARITHMETIC, values)
            if isinstance(value, int | float) and value % 1 == 0:
                values[name] = int(value)
    for name in sorted(formulas.keys() - values.keys()):
        raise Refusal(f"the axis {name} is `{formulas[name]}`, which gives no integer at {known}")
    return {name: values[name] for name in [*known, *formulas]}


def equations(constraints: list[str]) -> dict[str, str]:
    """For each constraint such as `len_indptr == batch + 1`, the axis and its formula."""
    found = {}
    for constraint in constraints:
        match parsed(constraint, LOGIC):
            case ast.Compare(left=ast.Name(id=name), ops=[ast.Eq()], comparators=[formula]):
                found[name] = ast.unparse(formula)
    return found


def plain_formula(text: str) -> ast.expr | None:
    tree = parsed(text, (*PLAIN, ast.Constant))
    numbers = [n.value for n in ast.walk(tree) if isinstance(n, ast.Constant)] if tree else []
    return tree if all(type(number) is int for number in numbers) else None
