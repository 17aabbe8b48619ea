#pragma once

#include <string>

#include "evo/types/measurement.hpp"

namespace kevo {

/// A compiled kernel or baseline.
struct Binary {
  std::string image;      ///< A cubin or a shared library.
  Resources resources;    ///< As much as the compiler can tell.
  bool prepares = false;  ///< It has a `prepare` step.
};

}  // namespace kevo
