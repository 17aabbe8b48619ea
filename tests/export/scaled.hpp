// A problem with all that a dispatcher must look at, and kernels that show which of them ran.
#pragma once

#include "gpu/contract/export.hpp"

namespace kevo::test {

/// y = x * w, with ROWS from 2 to 64 in steps of 2, and cases at 4 and 64. x has 8 columns, 16
/// apart, and is aligned to 8 bytes; w is constant.
Problem scaled(Target target);

/// Prepares `factor * w`, and so gives `factor` times the right answer. On a GPU its grids are
/// `factor` blocks, and its workspace `factor` floats.
Champion scaled_by(Target target, int factor);

/// `scaled_by` 100 for the case of 4 rows, and the reference as the fallback.
ExportExtras scaled_extras(Target target);

}  // namespace kevo::test
