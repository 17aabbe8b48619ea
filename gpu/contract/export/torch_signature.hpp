// `signature.h`: a problem as the C++ of its PyTorch operator sees it.
#pragma once

#include <optional>
#include <string>

#include "gpu/contract/export/exported_kernels.hpp"

namespace kevo {

struct InputAxis {
  std::size_t input;
  std::size_t axis;
};

/// The axis whose extent is the dim. If there is none, the operator takes the dim as an argument.
std::optional<InputAxis> axis_of(const Problem& problem, const Dim& dim);

std::string torch_signature(const Problem& problem, const ExportedKernels& exported);

}  // namespace kevo
