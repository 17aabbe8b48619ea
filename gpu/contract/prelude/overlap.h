// Whether a call's arguments share memory. Needs <stdint.h>.
#pragma once

struct Axis {
  int64_t extent;
  int64_t stride;  ///< In elements.
};

/// The memory of one argument. A dense tensor has a single axis.
struct Region {
  const void* start;
  bool written;
  int64_t element_bytes;
  const Axis* axes;
  int rank;

  int64_t address() const { return static_cast<int64_t>(reinterpret_cast<uintptr_t>(start)); }

  /// In bytes; 0 for an axis that does not move.
  int64_t step(int axis) const {
    return axes[axis].extent > 1 ? axes[axis].stride * element_bytes : 0;
  }

  /// The bytes from its first element to the end of its last, along axes with steps below `limit`.
  int64_t span(int64_t limit = INT64_MAX) const {
    int64_t bytes = element_bytes;
    for (int axis = 0; axis < rank; ++axis) {
      if (axes[axis].extent < 1) return 0;
      if (step(axis) < limit) bytes += (axes[axis].extent - 1) * step(axis);
    }
    return bytes;
  }

  /// The greatest common divisor of `divisor` and of its steps from `limit` on.
  int64_t period(int64_t limit, int64_t divisor) const {
    for (int axis = 0; axis < rank; ++axis) {
      for (int64_t other = step(axis) >= limit ? step(axis) : 0; other != 0;) {
        const int64_t rest = divisor % other;
        divisor = other;
        other = rest;
      }
    }
    return divisor;
  }
};

/// Whether they repeat with one period and take different parts of it, as q and k do in a packed
/// qkv tensor. Each of the first one's steps is tried as the smallest that repeats.
inline bool interleave(const Region& one, const Region& other) {
  for (int axis = 0; axis < one.rank; ++axis) {
    const int64_t limit = one.step(axis);
    if (limit <= 0) continue;
    const int64_t period = other.period(limit, one.period(limit, 0));
    const int64_t distance = ((other.address() - one.address()) % period + period) % period;
    if (one.span(limit) <= distance && other.span(limit) <= period - distance) return true;
  }
  return false;
}

/// False only if they surely have no byte in common.
inline bool may_overlap(const Region& one, const Region& other) {
  if (one.span() == 0 || other.span() == 0) return false;
  const int64_t distance = other.address() - one.address();
  if (distance >= one.span() || -distance >= other.span()) return false;
  return !interleave(one, other) && !interleave(other, one);
}

/// Arguments that are only read may overlap each other.
template <int Count>
bool writes_overlap(const Region (&regions)[Count]) {
  for (const Region& one : regions) {
    if (!one.written) continue;
    for (const Region& other : regions) {
      if (&one != &other && may_overlap(one, other)) return true;
    }
  }
  return false;
}
