#pragma once

#include "tests/benchmarks/archive/rig.hpp"

namespace kevo::bench {

/// Adds the rig's problem, paused, and a made-up day's search, through the batches that kevod uses.
/// One kernel in twenty has a new source, a prompt and a reply; the rest are its knob variants.
/// Returns the id of one in the middle.
Id fill_home(Rig& rig, int kernels);

}  // namespace kevo::bench
