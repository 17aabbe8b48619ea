"""Makes the choices that PyTorch leaves unspecified: the order of ties, and which of several writes
to one place wins. The judge runs each variant, and does not demand what differs between them."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .calls import Call, Function

PARAMETERS = {
    "topk": ("input", "k", "dim", "largest"),
    "sort": ("input", "dim", "descending"),
    "argsort": ("input", "dim", "descending"),
    "kthvalue": ("input", "k", "dim", "keepdim"),
    "median": ("input", "dim", "keepdim"),
    "scatter": ("input", "dim", "index", "src"),
    "index_copy": ("input", "dim", "index", "source"),
    "index_put": ("input", "indices", "values", "accumulate"),
    "setitem": ("input", "indices", "values"),
}


def rotated_within_ties(values: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    """Along the last axis, each of several equal values takes the index of the next."""
    places = torch.arange(values.shape[-1], device=values.device).expand(values.shape)
    starts = (values != values.roll(1, -1)) | (places == 0)
    firsts = torch.where(starts, places, 0).cummax(-1).values
    return indices.gather(-1, torch.where(starts.roll(-1, -1), firsts, places + 1))


def where_valid(
    suggested: torch.Tensor, rows: torch.Tensor, values: torch.Tensor, otherwise: torch.Tensor
) -> torch.Tensor:
    """The suggested indices, in each row where they select `values` and none repeats."""
    inside = suggested.clamp(0, rows.shape[-1] - 1)
    fits = ((inside == suggested) & (rows.gather(-1, inside) == values)).all(-1)
    valid = fits & (inside.sort(-1).values.diff() != 0).all(-1)
    return torch.where(valid.unsqueeze(-1), inside, otherwise)


def is_integer_index(index: Any) -> bool:
    parts = index if isinstance(index, tuple | list) else [index]
    return any(torch.is_tensor(p) and p.dtype in (torch.int32, torch.int64) for p in parts)


class Choices(TorchFunctionMode):  # type: ignore[misc]
    """`variant` is "last_first" or "rotated"; any other puts the first of equal values first."""

    def __init__(self, variant: str, suggestions: dict[int, torch.Tensor]) -> None:
        """`suggestions` has a kernel's indices for some selections, numbered as they come."""
        super().__init__()
        self.variant = variant
        self.suggestions = suggestions
        self.selected: list[torch.Tensor] = []

    def returned_indices(self, result: Any, call: Call) -> dict[int, torch.Tensor]:
        """The outputs that hold a selection's indices as they are, by the selection's number."""
        results = result if isinstance(result, tuple | list) else [result]
        return {
            number: output.tensor
            for value, output in zip(results, call.outputs, strict=False)
            if torch.is_tensor(value) and not output.tensor.is_floating_point()
            for number, indices in enumerate(self.selected)
            if torch.equal(value.flatten().long(), indices.flatten())
        }

    def __torch_function__(
        self, function: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        name = getattr(function, "__name__", "").strip("_")
        if name not in PARAMETERS or "out" in kwargs:
            return function(*args, **kwargs)
        given = dict(zip(PARAMETERS[name], args, strict=False)) | kwargs
        if "index" in PARAMETERS[name] or "indices" in PARAMETERS[name]:
            return self.settle_writes(name, given, function(*args, **kwargs))
        if given["input"].isnan().any():
            raise ValueError(f"a kernel need not give NaN the place that {name} does")
        if given.get("stable") or given["input"].dim() == 0:
            return function(*args, **kwargs)
        if name == "median" and "dim" not in given:
            return function(*args, **kwargs)
        return self.select(name, given)

    def select(self, name: str, given: dict[str, Any]) -> Any:
        dim = given.get("dim", given.get("axis", -1))
        rows = given["input"].movedim(dim, -1)
        descending = (
            given.get("largest", True) if name == "topk" else given.get("descending", False)
        )
        values, first_first = rows.sort(dim=-1, descending=descending, stable=True)
        varied = first_first
        if self.variant == "rotated":
            varied = rotated_within_ties(values, first_first)
        elif self.variant == "last_first":
            flipped = rows.flip(-1).sort(dim=-1, descending=descending, stable=True).indices
            varied = rows.shape[-1] - 1 - flipped

        single = name in ("kthvalue", "median")
        end = (rows.shape[-1] + 1) // 2 if name == "median" else given.get("k", rows.shape[-1])
        part = slice(end - 1 if single else 0, end)
        values = values[..., part]
        indices = varied[..., part]
        if (suggestion := self.suggestions.get(len(self.selected))) is not None:
            shaped = suggestion.reshape(indices.movedim(-1, dim).shape).movedim(dim, -1).long()
            indices = where_valid(shaped, rows, values, first_first[..., part])
        results = [each.movedim(-1, dim).contiguous() for each in (values, indices)]
        if single and not given.get("keepdim"):
            results = [each.squeeze(dim) for each in results]
        self.selected.append(results[1])
        if name == "argsort":
            return results[1]
        return getattr(torch.return_types, name)(results)

    def settle_writes(self, name: str, given: dict[str, Any], result: Any) -> Any:
        """Lets the largest of the values for one place win, or in a variant the smallest."""
        target = given["input"] if result is None else result
        values: Any = given.get(PARAMETERS[name][-1] if "index" in given else "values")
        if not torch.is_tensor(values) or given.get("accumulate") or given.get("reduce"):
            return result
        if "index" not in given and not is_integer_index(given["indices"]):
            return result
        if target.requires_grad or values.requires_grad or values.dtype == torch.bool:
            return result
        places = torch.arange(target.numel(), device=target.device).view(target.shape)
        if name == "scatter":
            places = places.gather(given["dim"], given["index"])
            values = values[tuple(map(slice, places.shape))]
        elif name == "index_copy":
            places = places.index_select(given["dim"], given["index"])
        else:
            places = places[given["indices"]]
        if places.unique().numel() == places.numel():
            return result
        values = values.reshape(places.shape) if values.numel() == places.numel() else values
        winner = "amin" if self.variant == "last_first" else "amax"
        writes = values.to(target).expand(places.shape).flatten()
        settled = target.flatten().scatter_reduce(
            0, places.flatten(), writes, winner, include_self=False
        )
        target.copy_(settled.view(target.shape))
        return result
