"""Makes a module smaller by halving the integers at its file's top level."""

from collections.abc import Iterable
from dataclasses import dataclass

from . import Refusal
from .destination import Options
from .instance import load
from .source import Source
from .trace import trace

Size = int | tuple[int, ...]

GIB = 1 << 30
MINIATURE_BYTES = 8 << 20
# Integers up to this are more often a stride, a window or an axis than a size.
LARGEST_SETTING = 15


def is_batch(name: str) -> bool:
    return "batch" in name.lower()


def is_size(value: object) -> bool:
    parts = value if isinstance(value, tuple) else (value,)
    return all(type(part) is int for part in parts)


def halved(name: str, size: Size) -> Size:
    def half(value: int) -> int:
        return value // 2 if value > (3 if is_batch(name) else LARGEST_SETTING) else value

    return tuple(map(half, size)) if isinstance(size, tuple) else half(size)


@dataclass(frozen=True)
class Sizing:
    original: Source
    sizes: dict[str, Size]
    changes: dict[str, Size]
    bytes: int

    @staticmethod
    def of(source: Source, fixed: Iterable[str] = ()) -> "Sizing":
        values = vars(load(source))
        free = [name for name in source.base_names() if name not in fixed]
        sizes = {name: values[name] for name in free if is_size(values.get(name))}
        return Sizing(source, sizes, {}, trace(source).judging_bytes())

    def source(self) -> Source:
        return self.original.with_values(self.changes)

    def halvable(self) -> list[str]:
        return [name for name, size in self.sizes.items() if halved(name, size) != size]

    def halving(self, names: Iterable[str]) -> "Sizing | None":
        """None unless the module still runs, and in less memory."""
        halves = {name: halved(name, self.sizes[name]) for name in names}
        changes = self.changes | halves
        try:
            needed = trace(self.original.with_values(changes)).judging_bytes()
        except Exception:  # sizes that do not go together can fail in any way
            return None
        smaller = Sizing(self.original, self.sizes | halves, changes, needed)
        return smaller if needed < self.bytes else None

    def best_halving(self) -> "Sizing | None":
        """The batch where that helps, since it changes the operation least."""
        names = self.halvable()
        batch = self.halving(filter(is_batch, names))
        if batch and batch.bytes < 0.8 * self.bytes:
            return batch
        equals = {tuple(n for n in names if self.sizes[n] == self.sizes[name]) for name in names}
        for moves in ([(name,) for name in names], sorted(equals)):
            options = [option for option in map(self.halving, moves) if option]
            best = min(options, key=lambda option: option.bytes, default=None)
            if best and best.bytes < 0.95 * self.bytes:
                return best
        return None


def fit(source: Source, gib: float, fixed: Iterable[str]) -> dict[str, Size]:
    """The changes after which judging takes at most `gib`."""
    sizing = Sizing.of(source, fixed)
    while sizing.bytes > gib * GIB:
        smaller = sizing.best_halving()
        if not smaller:
            raise Refusal(
                f"halving its sizes gets it down to {sizing.bytes / GIB:.3g} GiB and no further. "
                "Raise --memory, or choose the sizes with --set"
            )
        sizing = smaller
    return sizing.changes


def chosen_sizes(source: Source, options: Options) -> dict[str, object]:
    """Those of --set, and those that --memory needs."""
    sizes = options.values()
    if options.memory_gib:
        sizes |= fit(source.with_values(sizes), options.memory_gib, fixed=list(sizes))
    return sizes


def miniature(source: Source, max_bytes: int = MINIATURE_BYTES) -> Sizing:
    """Small enough to run at once, or else as small as it gets, and in the same proportions."""
    sizing = Sizing.of(source)
    while sizing.bytes > max_bytes:
        smaller = sizing.halving(sizing.halvable()) or sizing.best_halving()
        if not smaller:
            break
        sizing = smaller
    return sizing
