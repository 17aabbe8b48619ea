"""What `prepare` made of a module's constants, kept until they change."""

import contextlib
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from .coverage import NotCovered

Key = tuple[int, ...]
State = tuple[list[int], list[int]]  # the constants' identities, and their versions
address_of = torch.Tensor.data_ptr


def state_of(constants: Sequence[torch.Tensor]) -> State | None:
    """None for an inference tensor, which has no version."""
    try:
        return [id(x) for x in constants], [x._version for x in constants]
    except RuntimeError:
        return None


class TrackedParameter(torch.nn.Parameter):  # type: ignore[misc]
    """PyTorch does not count a write through `.data`, such as the merging of an adapter. This
    parameter does."""

    @property
    def data(self) -> torch.Tensor:
        return self.detach()

    @data.setter
    def data(self, value: torch.Tensor) -> None:
        torch.Tensor.data.__set__(self, value)
        torch.autograd.graph.increment_version(self)


class Entry(NamedTuple):
    owners: list[Any]  # weak references, whose callbacks drop the entry
    state: State
    prepared: torch.Tensor


class Holding:
    """The prepared constants that one CUDA graph reads, by the constants' addresses."""

    def __init__(self) -> None:
        self.prepared: dict[Key, torch.Tensor] = {}
        self.fresh_at: object = None
        # Filled only between begin_recording and end_recording.
        self.calls: list[Sequence[torch.Tensor]] = []
        self.found: list[tuple[Key, State]] = []  # the entry of each call


class Held(threading.local):
    """What PreparedCache.hold has kept fresh for this thread."""

    prepared: dict[Key, torch.Tensor] | None = None
    recording: Holding | None = None


class PreparedCache:
    """PyTorch's stable C interface shows neither a tensor's version nor the end of its life."""

    def __init__(self, prepare: Callable[..., torch.Tensor], cuda: bool) -> None:
        self.prepare, self.cuda = prepare, cuda
        self.is_capturing = torch._C._cuda_isCurrentStreamCapturing if cuda else bool
        self.entries: dict[Key, Entry] = {}
        self.changes = 0  # to the entries
        self.held = Held()
        self.fixed: weakref.WeakValueDictionary[Key, torch.Tensor] = weakref.WeakValueDictionary()
        register_optimizer_step_post_hook(self.forget_stepped)

    def forget(self, *keys: Key) -> None:
        self.changes += 1
        for key in keys:
            self.entries.pop(key, None)

    def forget_stepped(self, optimizer: torch.optim.Optimizer, *_: Any) -> None:
        """A fused optimiser does not count its writes."""
        if not self.entries:
            return
        stepped = {id(x) for group in optimizer.param_groups for x in group["params"]}
        for key, entry in list(self.entries.items()):
            if not stepped.isdisjoint(entry.state[0]):
                self.forget(key)

    @staticmethod
    def track(constants: Sequence[torch.Tensor]) -> None:
        for x in constants:
            if type(x) is torch.nn.Parameter:
                x.__class__ = TrackedParameter

    def key_of(self, constants: Sequence[torch.Tensor]) -> Key:
        device = constants[0].get_device() if self.cuda else -1
        # As Inductor does: a Stream object costs more than the rest of the call.
        stream = torch._C._cuda_getCurrentRawStream(device) if device >= 0 else 0
        return (stream, *map(address_of, constants))

    def get(self, constants: Sequence[torch.Tensor]) -> torch.Tensor:
        key = self.key_of(constants)
        if (held := self.held.prepared) and key[1:] in held:
            return held[key[1:]]
        if self.is_capturing():
            return self.recorded(constants, key[1:])
        entry = self.entries.get(key)
        if entry is None or entry.state != state_of(constants):
            return self.renew(constants)
        return entry.prepared

    def renew(self, constants: Sequence[torch.Tensor]) -> torch.Tensor:
        state, key = None if self.is_capturing() else state_of(constants), self.key_of(constants)
        prepared = self.prepare(*constants)
        if state is not None:
            self.track(constants)
            # Storages, since torch.utils.swap_tensors refuses a tensor with a weak reference. When
            # one dies, its address may be used again.
            owners = [
                weakref.ref(x.untyped_storage(), lambda _: self.forget(key)) for x in constants
            ]
            self.entries[key] = Entry(owners, state, prepared)
            self.changes += 1
        return prepared

    def hold(self, calls: Sequence[Sequence[torch.Tensor]], holding: Holding | None) -> Holding:
        """Brings the constants of all a graph's calls up to date in place, so that a replay may
        read them and not prepare. The GPU waits meanwhile, so one comparison covers them all."""
        holding = holding or Holding()
        every = [x for constants in calls for x in constants]
        if not every:
            return holding
        seen = (self.key_of(every), state_of(every))
        if seen[1] is None or self.is_capturing() or holding.fresh_at != (self.changes, seen):
            for constants in calls:
                with contextlib.suppress(NotCovered):  # misaligned: the graph copies and prepares
                    self.refresh(constants, holding)
            holding.fresh_at = (self.changes, seen)
        return holding

    def refresh(self, constants: Sequence[torch.Tensor], holding: Holding) -> None:
        key, fresh = self.key_of(constants), self.get(constants)
        kept = holding.prepared[key[1:]] = self.fixed.setdefault(key[1:], fresh)
        if kept is not fresh:
            with torch.inference_mode():  # in which it may have been made
                kept.copy_(fresh)
            if (entry := self.entries.get(key)) and entry.prepared is fresh:
                self.entries[key] = entry._replace(prepared=kept)

    def begin_recording(self, holding: Holding | None) -> Holding:
        """The caller promises to `hold` the result's calls before each replay of the graph."""
        self.held.recording = holding or Holding()
        return self.held.recording

    def recorded(self, constants: Sequence[torch.Tensor], addresses: Key) -> torch.Tensor:
        """What a graph reads. New memory would be the graph's own, which a replay overwrites. So
        unless an earlier call on some stream has prepared, the graph prepares for itself."""
        holding, state = self.held.recording, state_of(constants)
        for key, entry in list(self.entries.items()):
            if holding and key[1:] == addresses and entry.state == state:
                holding.calls.append(constants)
                holding.found.append((key, entry.state))
                holding.prepared[addresses] = self.fixed.setdefault(addresses, entry.prepared)
                return holding.prepared[addresses]
        return self.prepare(*constants)

    def end_recording(self) -> list[torch.Tensor]:
        """Returns the constants of the calls whose prepared form the graph itself outdates."""
        holding, self.held.recording = self.held.recording or Holding(), None
        return [
            x
            for constants, (key, state) in zip(holding.calls, holding.found, strict=True)
            if key not in self.entries or state_of(constants) != state
            for x in constants
        ]
