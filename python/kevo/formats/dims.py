"""The dims of a problem, from the lengths that its tensors' axes have in each workload."""

import math
from typing import Any

from ..importer.expressions import express
from ..importer.names import Names

Column = tuple[int, ...]  # a value for each workload


def varies(column: Column) -> bool:
    return min(column) != max(column)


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

    def formula_for(self, column: Column) -> str | None:
        """It holds in every workload, and the problem is judged in no other."""
        dynamic = self.dynamic()
        points = [{name: dynamic[name][i] for name in dynamic} for i in range(len(column))]
        return express(column, points)
