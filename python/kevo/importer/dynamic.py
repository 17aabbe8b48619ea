"""Turns integers at the top level of a module's file into dynamic dims."""

import re
from dataclasses import replace

from . import Refusal
from .expressions import Point, as_written, express, probes
from .instance import as_tensors, build, load
from .names import Names
from .signature import Signature, Table
from .source import Source
from .trace import Trace, trace

MAX_LENGTH = 2**31 - 1


def ranges_of(option: str) -> dict[str, tuple[int, int]]:
    ranges = {}
    for word in option.split(","):
        found = re.fullmatch(r"\s*(\w+)\s*=\s*(\d+)\.\.(\d+)\s*", word)
        if not found or not 0 < int(found[2]) < int(found[3]) <= MAX_LENGTH:
            raise Refusal(f"--dynamic takes a range such as batch_size=1..64, not '{word}'")
        ranges[found[1]] = (int(found[2]), int(found[3]))
    return ranges


def cases_of(
    option: str, own: Point, ranges: dict[str, tuple[int, int]]
) -> list[tuple[Point, int]]:
    """Each with its weight. A size that a case does not give has the file's own value."""
    cases = []
    for word in option.split(",") if option else [""]:
        pairs = [re.fullmatch(r"\s*(\w+)\s*=\s*(\d+)\s*", x) for x in word.split(":") if x]
        values = {pair[1]: int(pair[2]) for pair in pairs if pair}
        if len(values) != len(pairs) or values.keys() - {*ranges, "weight"} or 0 in values.values():
            raise Refusal(
                f"--case takes sizes of --dynamic and a weight, such as "
                f"{next(iter(ranges))}=8:weight=3, not '{word}'"
            )
        weight = values.pop("weight", 1)
        cases.append((own | values, weight))
        for name, (low, high) in ranges.items():
            if not low <= (own | values)[name] <= high:
                raise Refusal(f"a case has {name} = {(own | values)[name]}, not {low} to {high}")
    return cases


def trace_at(source: Source, traced: Trace, point: Point) -> Trace:
    """Refuses sizes that change more than the lengths of forward's arguments."""
    where = ", ".join(f"{name} = {value}" for name, value in point.items())
    try:
        other = trace(source.with_values(point))
        for key, tensor in traced.inputs.items():
            if isinstance(key, str) and other.inputs[key].shape != tensor.shape:
                raise Refusal(f"with {where}, the module's own {key} has another shape")
        plain = [
            repr([x for i, x in enumerate(each.instance.arguments) if i not in each.inputs])
            for each in (traced, other)
        ]
        if plain[0] != plain[1] or traced.bounds != other.bounds:
            raise Refusal(f"with {where}, a plain argument or an integer's range changes too")
        # The problem keeps one module, which must not have the size built in.
        kept = replace(build(source, other.instance.device), arguments=other.instance.arguments)
        if [x.shape for x in as_tensors(kept.forward())] != [x.shape for x in other.outputs()]:
            raise Refusal(f"with {where}, Model still uses the file's own size; use the tensor's")
    except Refusal:
        raise
    except Exception as error:  # the user's code may raise anything
        raise Refusal(f"with {where} it fails with {source.describe(error)}") from error
    return other


def add_dims(
    source: Source, traced: Trace, signature: Signature, heading: Table, dynamic: str, cases: str
) -> None:
    """Rewrites the shapes and the flops as expressions, from traces at several sizes."""
    ranges = ranges_of(dynamic)
    source.with_values(ranges)  # refuses a name that the file does not set
    own = {name: vars(load(source))[name] for name in ranges}
    if others := [name for name, value in own.items() if type(value) is not int]:
        raise Refusal(f"--dynamic is for integers, and {others[0]} is {own[others[0]]!r}")
    timed = cases_of(cases, own, ranges)
    names = Names()
    names.taken |= {x["name"] for x in signature.inputs + signature.outputs + signature.scalars}
    dims = {name: names.take(name.upper()) for name in ranges}

    def renamed(point: Point) -> Point:
        return {dims[name]: value for name, value in point.items()}

    traces = [trace_at(source, traced, point) for point in probes(ranges)]
    points = list(map(renamed, probes(ranges)))
    tensors = [[each.inputs[key] for key in signature.names] + each.outputs() for each in traces]
    for table, *seen in zip(signature.inputs + signature.outputs, *tensors, strict=True):
        is_regular = all(tensor.dim() == len(table["shape"]) for tensor in seen)
        lengths = zip(*(tensor.shape for tensor in seen), strict=False)
        axes = [express(each, points) or "" for each in lengths]
        if not is_regular or not all(axes):
            raise Refusal(f"no formula of the dynamic sizes gives the shape of {table['name']}")
        table["shape"] = list(map(as_written, axes))
    for name, dim in dims.items():
        if not any(dim in table["shape"] for table in signature.inputs):
            raise Refusal(f"{name} is not the length of an input's axis, so it cannot be dynamic")
        signature.dims[dim] = {"min": ranges[name][0], "max": ranges[name][1]}
    signature.cases = [{"dims": renamed(point), "weight": weight} for point, weight in timed]
    if heading.pop("flops", None) and (flops := express([x.seen.flops for x in traces], points)):
        heading["flops"] = as_written(flops)
