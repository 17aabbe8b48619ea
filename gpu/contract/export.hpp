#pragma once

#include <string>
#include <vector>

#include "evo/vocabulary/idea.hpp"
#include "evo/vocabulary/judgement.hpp"

namespace kevo {

struct Champion {
  Kernel kernel;
  Confirmation confirmation;
  Environment environment;
  std::vector<Idea> ideas;  ///< Along its lineage, oldest first.
};

/// A self-contained folder: `NAME.h`, the source, `CMakeLists.txt` (target `kevo::NAME`) and
/// `manifest.json`. The same champion gives the same bytes.
Files export_files(const Problem& problem, const Champion& champion);

}  // namespace kevo
