"""capture.json, which ties the problems of a work folder to the regions of a model."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FILE = "capture.json"
FORMAT = 1


def evaluate(expression: str, dims: Mapping[str, Any]) -> Any:
    """A problem's expression, on integers or on PyTorch's symbols for them."""
    if not re.fullmatch(r"[-+*/() A-Za-z0-9_]+", expression) or "**" in expression:
        raise ValueError(f"'{expression}' is not an expression of integers and dims")
    return eval(expression.replace("/", "//"), {"__builtins__": {}}, dict(dims))


@dataclass
class Dim:
    """A dynamic dim, which is the length of an input's axis."""

    input: int
    axis: int
    low: int
    high: int


@dataclass
class Tensor:
    name: str
    dtype: str  # PyTorch's name; a problem has u8 for "bool"
    shape: list[str]
    strides: list[str]
    constant: bool = False


@dataclass
class Part:
    """One problem: a region's forward pass or its backward pass."""

    problem: str  # its name, and its folder
    dims: dict[str, Dim]
    inputs: list[Tensor]
    outputs: list[Tensor]

    @staticmethod
    def of(saved: dict[str, Any]) -> "Part":
        return Part(
            saved["problem"],
            {name: Dim(**dim) for name, dim in saved["dims"].items()},
            [Tensor(**tensor) for tensor in saved["inputs"]],
            [Tensor(**tensor) for tensor in saved["outputs"]],
        )


@dataclass
class Captured:
    """A region. Its calls and times are totals over the example calls."""

    key: str
    modules: list[str]  # where it was first met
    calls: int
    eager_ms: float
    compiled_ms: float | None
    floor_ms: float
    gain_ms: float
    sizes: list[str]
    forward: Part
    backward: Part | None = None
    # For each input of the backward pass: "operand", "output" or "gradient", and which one.
    backward_reads: list[tuple[str, int]] = field(default_factory=list)
    gradients: list[int] = field(default_factory=list)  # the operand of each output of that pass
    # The operands whose gradient is that of a result, as a residual's is, each with that result.
    passed_gradients: list[tuple[int, int]] = field(default_factory=list)

    @staticmethod
    def of(saved: dict[str, Any]) -> "Captured":
        parts: dict[str, Any] = {
            key: Part.of(saved[key]) for key in ("forward", "backward") if saved[key]
        }
        for key in {"backward_reads", "passed_gradients"} & saved.keys():
            parts[key] = [(first, second) for first, second in saved[key]]
        return Captured(**(saved | parts))

    def parts(self) -> list[Part]:
        return [self.forward, self.backward] if self.backward else [self.forward]

    def bind(self, shapes: Sequence[Sequence[Any]], sizes: Sequence[Any]) -> dict[str, Any] | None:
        """The dims of a call, if its operands' shapes and its sizes are the problem's."""
        known = self.forward.dims
        dims = {name: shapes[dim.input][dim.axis] for name, dim in known.items()}
        expected = [axis for tensor in self.forward.inputs for axis in tensor.shape] + self.sizes
        given = [*(length for shape in shapes for length in shape), *sizes]
        fits = all(evaluate(a, dims) == b for a, b in zip(expected, given, strict=True))
        if fits and all(dim.low <= dims[name] <= dim.high for name, dim in known.items()):
            return dims
        return None


@dataclass(frozen=True)
class Remark:
    """Something that stays in PyTorch."""

    module: str
    operation: str
    reason: str


@dataclass
class Manifest:
    model: str  # its class
    origin: dict[str, Any]  # what `kevo capture` loaded, if that made the folder
    target: str
    train: bool
    entries: list[str]  # the outermost modules that the example calls ran
    model_ms: float  # of those calls, in eager mode
    regions: list[Captured]  # the greatest gain first
    left_out: list[Remark]
    untraced: list[Remark]
    joined: bool = False  # whether the regions of each repeated layer are one
    written: dict[str, str] = field(default_factory=dict)  # a hash of each file, by its path

    @staticmethod
    def load(folder: str | Path) -> "Manifest":
        path = Path(folder) / FILE
        if not path.is_file():
            raise ValueError(f"there is no {path}; name a folder that `kevo capture` wrote")
        try:
            saved = json.loads(path.read_text("utf-8-sig"))
            if saved.pop("format") != FORMAT:
                raise ValueError("it is of another format")
            saved["regions"] = [Captured.of(region) for region in saved["regions"]]
            for key in ("left_out", "untraced"):
                saved[key] = [Remark(**remark) for remark in saved[key]]
            return Manifest(**saved)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"cannot read {path} ({error}); capture the model again") from None

    def as_json(self) -> dict[str, Any]:
        return {"format": FORMAT} | asdict(self)

    def save(self, folder: str | Path) -> None:
        (Path(folder) / FILE).write_text(json.dumps(self.as_json(), indent=1) + "\n", "utf-8")
