#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/types/idea.hpp"
#include "evo/types/judgement.hpp"

namespace kevo {

struct Champion {
  Kernel kernel;
  Confirmation confirmation;
  Environment environment;
  std::vector<Idea> ideas;  ///< Along its lineage, oldest first.
};

/// What an export holds besides the champion.
struct ExportExtras {
  /// Empty, or one for each case: a kernel that is surely faster there than the champion.
  std::vector<std::optional<Champion>> case_champions;
  /// For calls that were never judged: the reference, or a confirmed and portable kernel.
  std::optional<Kernel> fallback;
  /// A pip package with a PyTorch operator, and `model_new.py` for an imported module.
  bool torch = false;
  /// The format of a benchmark, such as "gpu-mode", for which a solution is added; or empty.
  std::string benchmark;
};

/// A self-contained folder: `NAME.h`, the sources, `CMakeLists.txt` (target `kevo::NAME`) and
/// `manifest.json`. The same kernels give the same bytes.
Files export_files(const Problem& problem, const Champion& champion,
                   const ExportExtras& extras = {});

/// What the archive's figures predict for the export: each case at the time of the kernel that
/// takes it.
double expected_export_ms(const Problem& problem, const Champion& champion,
                          const ExportExtras& extras);

/// What ties a confirmed kernel to its own architecture; empty if nothing is known to.
std::string why_not_portable(const Champion& confirmed);

}  // namespace kevo
