#pragma once

#include "store/archive.hpp"

namespace kevo::bench {

/// Adds a made-up day's search to the archive's one problem, through the batches that kevod uses.
/// One kernel in twenty has a new source, a prompt and a reply; the rest are its knob variants.
/// Returns the id of one in the middle.
Id fill_archive(Archive& archive, int kernels);

}  // namespace kevo::bench
